#pragma once

#include "analysis/kernel_facts.h"
#include "cpu/gangs/gang_layout.h"

namespace ws::cpu {

/// The kernel for one block that holds the threads of several neighbours, whose BlockIdx is that of
/// the first. It changes `layout`, which must be exact, to match. Null if it declines.
ir::FunctionPtr join_blocks(const ir::Function& kernel, const analysis::KernelFacts& facts,
                            GangLayout& layout);

} // namespace ws::cpu
