// How a launch's arguments become the 8-byte words that compiled code reads. Launches from C++,
// from Python and from XLA all pack them here.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace warpsmith::detail {

using Words = std::vector<uint64_t>;

/// A real number, or one part of a complex one, goes in the low bytes of a word.
inline void pack_bytes(Words& words, const void* number, size_t bytes) {
  std::memcpy(&words.emplace_back(), number, bytes);
}

template <typename Real> void pack_number(Words& words, Real number) {
  pack_bytes(words, &number, sizeof number);
}

/// The address, the extents, and then the strides in bytes. `strides` are in units of `unit` bytes.
inline void pack_array(Words& words, const void* data, std::span<const int64_t> extents,
                       std::span<const int64_t> strides, int64_t unit = 1) {
  pack_number(words, reinterpret_cast<uintptr_t>(data));
  for (const int64_t extent : extents) pack_number(words, extent);
  for (const int64_t stride : strides) pack_number(words, stride * unit);
}

} // namespace warpsmith::detail
