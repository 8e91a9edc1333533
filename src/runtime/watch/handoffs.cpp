#include "runtime/watch/handoffs.h"

#include "runtime/watch/lanes.h"
#include "types/launch_shape.h"

#include <algorithm>

namespace ws::runtime {

Handoffs::Node Handoffs::add(const Fence& fence, uint64_t now, Node earlier) {
  nodes_.push_back({fence, now, {earlier, 0}});
  return static_cast<Node>(nodes_.size() - 1);
}

Handoffs::Node Handoffs::join(Node a, Node b) {
  const auto [older, newer] = std::minmax(a, b);
  if (older == 0 || older == newer || std::ranges::count(nodes_[newer].parents, older) > 0)
    return newer;
  // Neighbouring lanes tend to ask for the same one.
  if (nodes_.back().parents != std::array{older, newer})
    nodes_.push_back({{}, nodes_.back().made, {older, newer}});
  return static_cast<Node>(nodes_.size() - 1);
}

bool Handoffs::covers(Node root, int64_t block, int thread, uint64_t time, bool is_thread_asking,
                      size_t steps) {
  if (root == 0) return false;
  Search& search = searches_.at(is_thread_asking ? 1 : 0);
  if (search.root != root) {
    search = {root};
    search.pending.push(root);
  }
  const auto is_cover = [&](Node node) {
    const Fence& fence = nodes_[node].fence;
    if (fence.block != block) return false;
    if (thread / warp_size != fence.warp) return time < fence.block_time;
    return time < (has_lane(fence.lanes, thread % warp_size)
                       ? fence.time
                       : std::max(fence.warp_time, fence.block_time));
  };
  if (const auto seen = search.by_block.find(block);
      seen != search.by_block.end() && std::ranges::any_of(seen->second, is_cover))
    return true;
  // A node that is no later than the access can neither cover it nor lead to one that does.
  for (; steps > 0 && !search.pending.empty() && nodes_[search.pending.top()].made > time;
       --steps) {
    const Node node = search.pending.top();
    while (!search.pending.empty() && search.pending.top() == node) search.pending.pop();
    for (const Node parent : nodes_[node].parents) search.pending.push(parent);
    if (nodes_[node].fence.block >= 0) search.by_block[nodes_[node].fence.block].push_back(node);
    if (is_cover(node)) return true;
  }
  return false;
}

} // namespace ws::runtime
