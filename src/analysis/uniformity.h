#pragma once

#include "analysis/shape.h"

#include <optional>

namespace ws::analysis {

/// Which values and which control flow of one function differ between threads.
class Uniformity {
public:
  /// The threads that are compared: those of a gang of `lanes`, or those of the whole block.
  struct Among {
    int lanes = 0;

    static Among block() { return {}; }
    bool is_block() const { return lanes == 0; }
  };

  /// The shapes of the values that are kept between phases, by slot.
  using Slots = std::map<int64_t, Shape>;

  /// A phase needs `slots`, which are read and widened.
  Uniformity(const ir::Function& function, Among among, Slots* slots = nullptr);

  Shape shape(const ir::Value* value) const;
  /// Whether threads may reach the end of the structured `op` at different times, so that the early
  /// ones have to wait there.
  bool is_divergent(const ir::Op& op) const { return divergent_[op.id]; }
  /// Whether some threads may jump out of the structured `op` while others go on after it.
  bool loses_threads(const ir::Op& op) const { return loses_threads_[op.id]; }

private:
  void analyse(const ir::Op& op);
  void analyse_exit(const ir::Op& exit);
  Shape shape_of_result(const ir::Op& op);
  void widen(const ir::Value* value, Shape shape);
  void mark(std::vector<bool>& flags, const ir::Op& op);

  Among among_;
  Slots* slots_;
  std::vector<std::optional<Shape>> shapes_;
  std::vector<bool> divergent_;
  std::vector<bool> loses_threads_;
  bool changed_ = false;
};

} // namespace ws::analysis
