#pragma once

#include "ir/ir.h"

#include <set>

namespace ws::derive {

/// The ops that put memory back as it was, when the kernel runs backwards.
struct Undoing {
  std::set<const ir::Op*> stores; ///< They do nothing on the way forwards.
  std::set<const ir::Value*> conditions;
};

/// Gives each store to these roots of the kernel's Provenance a twin that undoes it.
ir::FunctionPtr log_old_values(const ir::Function& kernel, const std::set<int>& roots,
                               Undoing& undoing);

} // namespace ws::derive
