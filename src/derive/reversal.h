#pragma once

#include "derive/linearize.h"
#include "derive/saved_values.h"
#include "types/launch_shape.h"

namespace ws::derive {

/// What reverse mode may assume of its launches.
struct ReversedLaunch {
  Dim3 block;
  std::array<bool, 3> grid_axes; ///< Along which there may be more than one block.
  /// The bytes of an element of each shadow that overlaps no other, by its first word.
  std::map<size_t, int64_t> separate_shadows = {};
};

/// A linearized kernel, planned for running backwards.
class Reversal {
public:
  /// The parameters from `first_shadow` on are shadows. Throws CompileError.
  Reversal(const Linearized& kernel, size_t first_shadow, const ReversedLaunch& launch);
  Reversal(const Reversal&) = delete;
  Reversal& operator=(const Reversal&) = delete;

  const SavedValues& saved() const { return *saved_; }
  /// It has room for this many rounds of each open loop.
  ir::FunctionPtr reverse_kernel(std::span<const int64_t> room) const;
  /// See ForwardSweep::emit_counting_kernel.
  ir::FunctionPtr counting_kernel() const;

private:
  Dim3 block_;
  Shadows shadows_;
  ir::FunctionPtr kernel_;
  Undoing undoing_;
  std::unique_ptr<ReversePlan> plan_;
  std::unique_ptr<SavedValues> saved_;
  std::set<int> owned_;
};

} // namespace ws::derive
