#pragma once

#include <string_view>

namespace ws::runtime {

/// The Bessel function that CPU code calls by this name, such as `warpsmith_j0f`; or null.
void* find_bessel_function(std::string_view name);

} // namespace ws::runtime
