#pragma once

#include "runtime/watch/vector_clocks.h"

#include <optional>

namespace ws::runtime {

/// What fences have published, as a graph. A node stands for all the accesses that it and its
/// ancestors cover, so handing knowledge on takes one node, however much that is. A question is
/// mostly settled by the nearest ancestors. Only for the others is a node's vector clock found.
class Handoffs {
public:
  using Node = uint32_t; ///< 0 covers nothing.

  /// The accesses that a fence covers. Each time is that before which they were made.
  struct Fence {
    int64_t block = -1;
    int warp = 0;
    uint32_t lanes = 0;
    uint32_t time = 0;       ///< For those lanes.
    uint32_t warp_time = 0;  ///< For the rest of their warp.
    uint32_t block_time = 0; ///< For the rest of their block.
  };

  struct Access {
    int64_t block;
    int thread;
    uint64_t time;
  };

  explicit Handoffs(int64_t blocks);

  Node add(const Fence& fence, uint32_t now, Node earlier);
  /// A fence's node, as if only these of its lanes had taken the fence.
  Node narrowed(Node node, uint32_t lanes);
  Node join(Node a, Node b);

  /// Empty if the nearest ancestors do not settle it.
  std::optional<bool> covers_at_a_glance(Node root, const Access& access) const;
  bool covers(Node root, const Access& access);

  size_t bytes() const { return nodes_.capacity() * sizeof(Entry) + clocks_.bytes(); }

private:
  struct Entry {
    Fence fence;
    uint32_t made; ///< No earlier than any of its ancestors.
    std::array<Node, 2> parents;
    VectorClocks::Clock clock = 0; ///< 0 until it has been needed.
  };

  Node append(const Entry& entry);
  bool has_clock(Node node) const { return node == 0 || nodes_[node].clock != 0; }
  bool clock_covers(Node node, const Access& access) const;
  void find_clock(Node root);

  std::vector<Entry> nodes_{1};
  VectorClocks clocks_;
};

} // namespace ws::runtime
