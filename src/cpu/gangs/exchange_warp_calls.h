#pragma once

#include "cpu/gangs/gang_layout.h"

namespace ws::cpu {

/// Lets each warp call wait for the lanes of its mask, by an exchange through memory. That is right
/// wherever the lanes are, so it serves unvectorised kernels, and those whose warp calls are not
/// proved to converge. A gang that finds all those lanes present still does the call in registers.
ir::FunctionPtr exchange_warp_calls(const ir::Function& kernel, const GangLayout& layout);

} // namespace ws::cpu
