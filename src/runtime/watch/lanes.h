#pragma once

#include <bit>
#include <cstdint>

namespace ws::runtime {

template <typename Visit> void for_each_lane(uint32_t lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

/// Those of `lanes` for which the test holds.
template <typename Test> uint32_t lanes_where(uint32_t lanes, const Test& test) {
  uint32_t found = 0;
  for_each_lane(lanes, [&](int lane) { found |= static_cast<uint32_t>(test(lane)) << lane; });
  return found;
}

inline bool has_lane(uint32_t lanes, int lane) { return (lanes >> lane & 1) != 0; }

} // namespace ws::runtime
