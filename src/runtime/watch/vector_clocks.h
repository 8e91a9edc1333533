#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ws::runtime {

/// Maps from keys to times, which never change once made. They are tries that share their nodes,
/// so a join costs in proportion to where two clocks differ, and not to their size.
class VectorClocks {
public:
  using Clock = uint32_t; ///< 0 has the time 0 for every key.

  explicit VectorClocks(int key_bits) : top_shift_((key_bits - 1) / digit_bits * digit_bits) {}

  uint32_t time_of(Clock clock, uint64_t key) const {
    for (int shift = top_shift_; shift >= 0; shift -= digit_bits)
      clock = nodes_[clock][key >> shift & (radix - 1)];
    return clock;
  }
  /// The same, but with at least `time` for that key.
  Clock raised(Clock clock, uint64_t key, uint32_t time) {
    return raised(clock, key, time, top_shift_);
  }
  Clock join(Clock a, Clock b) { return join(a, b, top_shift_); }

  size_t bytes() const { return nodes_.capacity() * sizeof(Node); }

private:
  static constexpr int digit_bits = 3;
  static constexpr size_t radix = 1 << digit_bits;
  /// Of the next level's nodes; or at the last level, of times.
  using Node = std::array<uint32_t, radix>;

  Clock raised(Clock clock, uint64_t key, uint32_t time, int shift);
  Clock join(Clock a, Clock b, int shift);
  Clock add(const Node& node);

  int top_shift_;
  std::vector<Node> nodes_{1};
};

} // namespace ws::runtime
