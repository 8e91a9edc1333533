#pragma once

#include "analysis/uniformity.h"

namespace ws::cpu {

/// `uniformity` is among the lanes of a gang. Null if it fetches nothing.
ir::FunctionPtr prefetch_listed_rows(const ir::Function& phase,
                                     const analysis::Uniformity& uniformity);
/// The same for the loops that vectorize_inner_loops takes.
ir::FunctionPtr prefetch_listed_rows_in_loops(const ir::Function& phase, bool are_arguments_apart);

} // namespace ws::cpu
