#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

namespace ws::runtime {

/// Which bytes of some memory have been written.
class WrittenBytes {
public:
  /// Starts again, with none.
  void reset(uintptr_t first, size_t bytes) {
    first_ = first;
    bytes_ = bytes;
    complete_words_ = 0;
    bits_.assign(bytes / word_bits + 1, 0);
  }

  bool has(uintptr_t address, size_t bytes) const {
    uint64_t missing = 0;
    for_each_word(address, bytes, [&](size_t at, uint64_t mask) { missing |= mask & ~bits_[at]; });
    return missing == 0;
  }
  void add(uintptr_t address, size_t bytes) {
    for_each_word(address, bytes, [&](size_t at, uint64_t mask) { bits_[at] |= mask; });
  }

  /// It goes on from where it last stopped, so asking often is cheap.
  bool has_all() {
    while (complete_words_ < bytes_ / word_bits && bits_[complete_words_] == UINT64_MAX)
      ++complete_words_;
    return complete_words_ == bytes_ / word_bits &&
           has(first_ + complete_words_ * word_bits, bytes_ % word_bits);
  }

private:
  static constexpr size_t word_bits = 64;

  template <typename Visit>
  void for_each_word(uintptr_t address, size_t bytes, const Visit& visit) const {
    for (size_t at = address - first_, end = at + bytes; at < end;) {
      const size_t count = std::min(end - at, word_bits - at % word_bits);
      visit(at / word_bits, UINT64_MAX >> (word_bits - count) << at % word_bits);
      at += count;
    }
  }

  uintptr_t first_ = 0;
  size_t bytes_ = 0;
  size_t complete_words_ = 0;
  std::vector<uint64_t> bits_;
};

} // namespace ws::runtime
