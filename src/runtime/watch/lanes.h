#pragma once

#include <bit>
#include <cstdint>

namespace ws::runtime {

template <typename Visit> void for_each_lane(uint32_t lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

inline bool has_lane(uint32_t lanes, int lane) { return (lanes >> lane & 1) != 0; }

} // namespace ws::runtime
