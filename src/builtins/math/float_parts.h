// Exact functions of a float's bits. They need no library, and vectorise.
#pragma once

#include "ir/term.h"

namespace ws::builtins {

struct FractionAndExponent {
  ir::Term fraction; ///< At least 1/2 and below 1 in size. Zero, infinity and NaN stay as they are,
  ir::Term exponent; ///< with 0 in this int32.
};

FractionAndExponent split_exponent(ir::Term x);
/// x * 2^exponent, rounded once, for any integer.
ir::Term scale_by_power_of_two(ir::Term x, ir::Term exponent);
/// C's ilogb, as CUDA has it: the least int32 for 0 and NaN, the greatest for infinity.
ir::Term unbiased_exponent(ir::Term x);
ir::Term next_after(ir::Term x, ir::Term towards);
/// The nearest int64, ties to even. It saturates, and NaN gives the least.
ir::Term nearest_int64(ir::Term x);

} // namespace ws::builtins
