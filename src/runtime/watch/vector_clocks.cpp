#include "runtime/watch/vector_clocks.h"

#include <algorithm>
#include <new>

namespace ws::runtime {

VectorClocks::Clock VectorClocks::add(const Node& node) {
  if (nodes_.size() == UINT32_MAX) throw std::bad_alloc();
  nodes_.push_back(node);
  return static_cast<Clock>(nodes_.size() - 1);
}

VectorClocks::Clock VectorClocks::raised(Clock clock, uint64_t key, uint32_t time, int shift) {
  if (shift < 0) return std::max(clock, time);
  Node node = nodes_[clock];
  uint32_t& child = node[key >> shift & (radix - 1)];
  child = raised(child, key, time, shift - digit_bits);
  return node == nodes_[clock] ? clock : add(node);
}

VectorClocks::Clock VectorClocks::join(Clock a, Clock b, int shift) {
  const auto [older, newer] = std::minmax(a, b);
  if (shift < 0 || older == 0 || older == newer) return newer;
  Node node{};
  for (size_t at = 0; at < radix; ++at)
    node[at] = join(nodes_[a][at], nodes_[b][at], shift - digit_bits);
  // Preferring the older lets clocks with equal contents come to share them.
  if (node == nodes_[older]) return older;
  return node == nodes_[newer] ? newer : add(node);
}

} // namespace ws::runtime
