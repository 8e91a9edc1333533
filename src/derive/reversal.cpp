// The steps of reverse mode. docs/architecture.md says what each is for.

#include "derive/reversal.h"

#include "derive/converge_waits.h"
#include "derive/drop_unneeded.h"
#include "derive/forward_sweep.h"
#include "derive/ownership.h"
#include "derive/single_exits.h"
#include "derive/transpose.h"
#include "ir/errors.h"
#include "ir/verifier.h"

namespace ws::derive {

using namespace ir;

namespace {

FunctionPtr verified(FunctionPtr function) {
  verify(*function, Stage::Thread);
  return function;
}

/// The reverse kernel runs the kernel anew, and an atomic would then give other results.
void refuse_used_atomics(const Function& kernel) {
  const std::vector<int> uses = count_uses(kernel);
  walk(kernel.root(), [&](const Op& op) {
    if (op.opcode == Opcode::Atomic && uses[op.result()->id] > 0)
      throw CompileError(op.location,
                         "the result of an atomic differs between runs, so what depends on it has "
                         "no derivative in reverse",
                         "Store it in an array in one launch, and use it in the next.");
  });
}

} // namespace

Reversal::Reversal(const Linearized& kernel, size_t first_shadow, const ReversedLaunch& launch)
    : block_(launch.block), shadows_{first_shadow, kernel.shadows} {
  kernel_ = verified(with_single_exits(*kernel.function));
  kernel_ = verified(converge_waits(*kernel_, volume(block_)));
  kernel_ = verified(drop_unneeded(*kernel_, first_shadow));
  refuse_used_atomics(*kernel_);
  plan_ = std::make_unique<ReversePlan>(*kernel_, shadows_, undoing_);
  if (const std::set<int> roots = plan_->roots_to_undo(); !roots.empty()) {
    plan_.reset();
    kernel_ = verified(log_old_values(*kernel_, roots, undoing_));
    plan_ = std::make_unique<ReversePlan>(*kernel_, shadows_, undoing_);
  }
  saved_ = std::make_unique<SavedValues>(*kernel_, *plan_);

  const analysis::Provenance& provenance = plan_->order.provenance;
  for (int root = 0; root < std::ssize(provenance.roots); ++root) {
    const auto shadow = launch.separate_shadows.find(provenance.roots[root].word);
    if (!provenance.allocations[root] && shadow != launch.separate_shadows.end() &&
        is_split_among_blocks(plan_->order, root, shadow->second, launch.grid_axes))
      owned_.insert(root);
  }
}

FunctionPtr Reversal::reverse_kernel(std::span<const int64_t> room) const {
  const FunctionPtr whole =
      verified(transpose(*kernel_, *plan_, *saved_, room, owned_, volume(block_)));
  return drop_unneeded(*whole, shadows_.first_word);
}

FunctionPtr Reversal::counting_kernel() const {
  Function whole(kernel_->name());
  Builder builder(whole);
  ForwardSweep(*kernel_, builder, *plan_, *saved_, {}).emit_counting_kernel();
  return drop_unneeded(whole, kernel_->parameters().size());
}

} // namespace ws::derive
