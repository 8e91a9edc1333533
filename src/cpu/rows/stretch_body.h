#pragma once

#include "cpu/rows/steps.h"

namespace ws::cpu {

/// The code for a gang of a planned stretch, with GangLane for a thread's place in the gang. Its
/// proved accesses are marked with `proof`.
ir::FunctionPtr build_stretch_body(const ir::Function& row, const Steps& steps, int lanes,
                                   ir::BoundsProof proof);

} // namespace ws::cpu
