#pragma once

#include "ir/rewriter.h"

#include <set>

namespace ws::gpu {

using Loops = std::set<const ir::Op*>;

/// The kernel with this hint on these loops; or null, if there are none.
inline ir::FunctionPtr hint_loops(const ir::Function& kernel, const Loops& loops, ir::Hint hint) {
  struct Hinter final : ir::Rewriter {
    Hinter(const ir::Function& source, ir::Builder& builder, const Loops& loops, ir::Hint hint)
        : Rewriter(source, builder), loops(loops), hint(hint) {}

    void rewrite(const ir::Op& op) override {
      copy(op);
      if (loops.contains(&op)) replacement(op)->attributes = ir::Attributes::of(hint);
    }

    const Loops& loops;
    ir::Hint hint;
  };
  return loops.empty() ? nullptr : ir::rewritten<Hinter>(kernel, loops, hint);
}

} // namespace ws::gpu
