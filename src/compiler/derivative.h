#pragma once

#include "compiler/specialization.h"
#include "derive/reversal.h"

namespace ws::compiler {

/// A kernel's derivative, in either mode. Its specializations are ordinary ones, which take the
/// kernel's arguments, then its captured device arrays, and then the shadows.
///
/// A leaf is an array or a number among those arguments and captured arrays, with tuples opened.
class Derivative {
public:
  struct Wanted {
    std::vector<bool> is_dual; ///< For each leaf of the arguments.
    /// For reverse mode.
    std::optional<derive::ReversedLaunch> launch = {};
    bool shadows_overlap = false;
  };

  /// `kernel` was typed for a derivative, with the `signature` that includes captured arrays.
  /// Throws CompileError.
  Derivative(const TypedCode& kernel, Signature signature, Options options, const Wanted& wanted);

  struct Leaf {
    bool has_shadow = false;
    bool is_accessed = false;
    Location first_write = {};
  };
  std::vector<Leaf> leaves;
  /// The launch then needs dynamic shared memory for that too.
  bool has_dynamic_shadow() const { return dynamic_shadow_ != nullptr; }

  /// Null in forward mode.
  const derive::SavedValues* saved() const { return reversal_ ? &reversal_->saved() : nullptr; }
  /// It has room for this many rounds of each open loop.
  std::shared_ptr<Specialization> with_room(std::span<const int64_t> room) const;
  /// It finds the rounds that a launch needs, in one more argument: an int64 array of zeros.
  std::shared_ptr<Specialization> counting() const;

private:
  std::shared_ptr<Specialization> finish(const ir::Function& code,
                                         const Signature& signature) const;

  Signature signature_;
  Options options_;
  std::optional<Dim3> block_;
  derive::Linearized linearized_;
  const ir::Allocation* dynamic_shadow_ = nullptr;
  std::unique_ptr<derive::Reversal> reversal_;
};

} // namespace ws::compiler
