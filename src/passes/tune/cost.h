// Rough guesses at running time, in scalar instructions for 32 threads.
#pragma once

#include "passes/gang_layout.h"

namespace ws::passes {

/// How often an op is guessed to run, for each run of its function.
double frequency(const ir::Op& op);
/// As if every value were a vector, and every access contiguous.
double vector_cost(const ir::Function& function);

/// The layout in which a kernel without warp calls, whose block shape is fixed, should run fastest:
/// `usual`, one with gangs along y, or one without vectors.
GangLayout cheapest_layout(const ir::Function& kernel, const GangLayout& usual, int max_lanes);

} // namespace ws::passes
