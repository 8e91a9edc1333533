#pragma once

#include "passes/gang_layout.h"

namespace ws::passes {

/// Rewrites shuffles as an exchange through memory, in which each lane waits for the others of its
/// mask. That is right wherever the lanes are, so it serves unvectorised kernels, and those whose
/// shuffles are not proved to converge.
ir::FunctionPtr exchange_shuffles(const ir::Function& kernel, const GangLayout& layout);

} // namespace ws::passes
