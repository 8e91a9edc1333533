#pragma once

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
    bits_.assign(bytes / 8 + 2, 0);
  }

  /// These two take up to 8 bytes.
  bool has(uintptr_t address, int bytes) const {
    return (~window(address) & pattern(address, bytes)) == 0;
  }
  void add(uintptr_t address, int bytes) {
    const auto both = static_cast<uint16_t>(window(address) | pattern(address, bytes));
    std::memcpy(&bits_[(address - first_) / 8], &both, sizeof both);
  }

  void add_range(uintptr_t address, size_t bytes) {
    for (; bytes >= 8; address += 8, bytes -= 8) add(address, 8);
    add(address, static_cast<int>(bytes));
  }

private:
  unsigned pattern(uintptr_t address, int bytes) const {
    return ((1U << bytes) - 1) << (address - first_) % 8;
  }
  unsigned window(uintptr_t address) const {
    uint16_t both = 0;
    std::memcpy(&both, &bits_[(address - first_) / 8], sizeof both);
    return both;
  }

  uintptr_t first_ = 0;
  std::vector<uint8_t> bits_;
};

} // namespace ws::runtime
