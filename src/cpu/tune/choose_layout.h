#pragma once

#include "analysis/kernel_facts.h"
#include "cpu/gangs/gang_layout.h"

namespace ws::cpu {

/// A layout that should be clearly faster than `usual`: one with gangs along y, or one without
/// vectors. The kernel's block shape must be fixed.
std::optional<GangLayout> cheaper_layout(const ir::Function& kernel,
                                         const analysis::KernelFacts& facts,
                                         const GangLayout& usual, int max_lanes,
                                         bool are_arguments_apart);

} // namespace ws::cpu
