#include "runtime/watch/handoffs.h"

#include "runtime/watch/lanes.h"
#include "types/launch_shape.h"

#include <algorithm>
#include <new>

namespace ws::runtime {
namespace {

constexpr size_t nodes_in_a_glance = 12;

// A block's keys are those of its threads, then of its warps, and then its own.
constexpr int slot_bits = 11;
constexpr int first_warp_slot = 1024;
constexpr int block_slot = first_warp_slot + first_warp_slot / warp_size;

uint64_t key_of(int64_t block, int slot) {
  return static_cast<uint64_t>(block) << slot_bits | slot;
}

bool is_covered(const Handoffs::Fence& fence, const Handoffs::Access& access) {
  if (fence.block != access.block) return false;
  if (access.thread / warp_size != fence.warp) return access.time < fence.block_time;
  return access.time < (has_lane(fence.lanes, access.thread % warp_size)
                            ? fence.time
                            : std::max(fence.warp_time, fence.block_time));
}

} // namespace

Handoffs::Handoffs(int64_t blocks)
    : clocks_(std::min(64, 64 - std::countl_zero(static_cast<uint64_t>(blocks)) + slot_bits)) {}

Handoffs::Node Handoffs::append(const Entry& entry) {
  if (nodes_.size() == UINT32_MAX) throw std::bad_alloc();
  nodes_.push_back(entry);
  return static_cast<Node>(nodes_.size() - 1);
}

Handoffs::Node Handoffs::add(const Fence& fence, uint32_t now, Node earlier) {
  return append({fence, now, {earlier, 0}});
}

Handoffs::Node Handoffs::narrowed(Node node, uint32_t lanes) {
  Entry entry = nodes_[node];
  if (entry.fence.lanes == lanes) return node;
  entry.fence.lanes = lanes;
  entry.clock = 0;
  return append(entry);
}

Handoffs::Node Handoffs::join(Node a, Node b) {
  const auto [older, newer] = std::minmax(a, b);
  if (older == 0 || older == newer || std::ranges::count(nodes_[newer].parents, older) > 0)
    return newer;
  // Neighbouring lanes tend to ask for the same one.
  if (nodes_.back().parents == std::array{newer, older}) return nodes_.size() - 1;
  return append({{}, std::max(nodes_[a].made, nodes_[b].made), {newer, older}});
}

bool Handoffs::clock_covers(Node node, const Access& access) const {
  const std::array slots{access.thread, first_warp_slot + access.thread / warp_size, block_slot};
  return std::ranges::any_of(slots, [&](int slot) {
    return access.time < clocks_.time_of(nodes_[node].clock, key_of(access.block, slot));
  });
}

std::optional<bool> Handoffs::covers_at_a_glance(Node root, const Access& access) const {
  std::array<Node, nodes_in_a_glance> queue{root};
  size_t count = 1;
  bool is_whole = true;
  for (size_t at = 0; at < count; ++at) {
    const Entry& entry = nodes_[queue[at]];
    // A node that is no later than the access can neither cover it nor lead to one that does.
    if (entry.made <= access.time) continue;
    if (entry.clock != 0 ? clock_covers(queue[at], access) : is_covered(entry.fence, access))
      return true;
    if (entry.clock != 0) continue;
    for (const Node parent : entry.parents) {
      if (parent == 0) continue;
      if (count < queue.size()) queue[count++] = parent;
      else is_whole = false;
    }
  }
  return is_whole ? std::optional(false) : std::nullopt;
}

bool Handoffs::covers(Node root, const Access& access) {
  if (const std::optional<bool> answer = covers_at_a_glance(root, access)) return *answer;
  find_clock(root);
  return clock_covers(root, access);
}

void Handoffs::find_clock(Node root) {
  for (std::vector<Node> pending{root}; !pending.empty();) {
    Entry& entry = nodes_[pending.back()];
    const auto* missing =
        std::ranges::find_if(entry.parents, [&](Node parent) { return !has_clock(parent); });
    if (missing != entry.parents.end()) {
      pending.push_back(*missing);
      continue;
    }
    pending.pop_back();
    entry.clock = clocks_.join(nodes_[entry.parents[0]].clock, nodes_[entry.parents[1]].clock);
    const Fence& fence = entry.fence;
    const auto raise = [&](int slot, uint32_t time) {
      if (time > 0) entry.clock = clocks_.raised(entry.clock, key_of(fence.block, slot), time);
    };
    const bool is_whole_warp = fence.lanes == UINT32_MAX;
    raise(block_slot, fence.block_time);
    raise(first_warp_slot + fence.warp, is_whole_warp ? fence.time : fence.warp_time);
    for_each_lane(is_whole_warp ? 0 : fence.lanes,
                  [&](int lane) { raise(fence.warp * warp_size + lane, fence.time); });
  }
}

} // namespace ws::runtime
