#pragma once

#include "derive/saved_values.h"

namespace ws::derive {

/// Runs a linearized kernel forwards without its tangents, and then its tangents backwards. `owned`
/// has the shadows of arguments of which no two blocks touch one element.
ir::FunctionPtr transpose(const ir::Function& kernel, const ReversePlan& plan,
                          const SavedValues& saved, std::span<const int64_t> room,
                          const std::set<int>& owned, int64_t block_threads);

} // namespace ws::derive
