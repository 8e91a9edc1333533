// Functions that SLEEF lacks or is slow at, as vectorisable formulas.
#pragma once

#include "ir/term.h"

namespace ws::cpu {

ir::Term erfinv(ir::Term x, bool has_fma);
ir::Term erfcx(ir::Term x, bool has_fma);
ir::Term erf_float32(ir::Term x, bool has_fma);
ir::Term tanh_float32(ir::Term x, bool has_fma);

} // namespace ws::cpu
