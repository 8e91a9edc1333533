#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Expands the math functions that SLEEF lacks or is slow at, and extends those that it defines for
/// only part of their domain.
ir::FunctionPtr complete_cpu_math(const ir::Function& function, bool has_fma);

} // namespace ws::cpu
