#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// For AMD, whose only general lane exchange reads from a lane given by number: makes every shuffle
/// name its source lane, from 0 to 31, and turns a match into such shuffles. With `keeps_patterns`,
/// an xor by a constant stays, since that has instructions of its own.
ir::FunctionPtr expand_warp_calls(const ir::Function& kernel, bool keeps_patterns);

} // namespace ws::gpu
