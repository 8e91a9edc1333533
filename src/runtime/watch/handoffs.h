#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <queue>
#include <unordered_map>
#include <vector>

namespace ws::runtime {

/// What fences have published, as a graph. A node stands for all the accesses that it and its
/// ancestors cover, so handing knowledge on takes one node, however much that is.
class Handoffs {
public:
  using Node = uint32_t; ///< 0 covers nothing.

  /// The accesses that a fence covers. Each time is that before which they were made.
  struct Fence {
    int64_t block = -1;
    int warp = 0;
    uint32_t lanes = 0;
    uint64_t time = 0;       ///< For those lanes.
    uint64_t warp_time = 0;  ///< For the rest of their warp.
    uint64_t block_time = 0; ///< For the rest of their block.
  };

  Node add(const Fence& fence, uint64_t now, Node earlier);
  Node join(Node a, Node b);
  /// A search goes on from the last, if that had the same root. Threads and blocks have one each.
  /// It answers no after `steps` nodes.
  bool covers(Node root, int64_t block, int thread, uint64_t time, bool is_thread_asking,
              size_t steps);

  size_t bytes() const { return nodes_.capacity() * sizeof(Entry); }

private:
  struct Entry {
    Fence fence;
    uint64_t made; ///< No earlier than any node before it.
    std::array<Node, 2> parents;
  };

  /// The ancestors of `root`, newest first, as far as they have been needed.
  struct Search {
    Node root = 0;
    std::priority_queue<Node> pending = {};
    std::unordered_map<int64_t, std::vector<Node>> by_block = {};
  };

  std::vector<Entry> nodes_{1};
  std::array<Search, 2> searches_;
};

} // namespace ws::runtime
