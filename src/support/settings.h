#pragma once

#include <optional>
#include <string_view>

namespace ws {

/// Empty if the variable is not set.
std::string_view text_from_environment(const char* name);

/// The value of an environment variable, if set. Throws std::invalid_argument unless it is a whole
/// number from 1 to `limit`.
std::optional<int> count_from_environment(const char* name, int limit);

} // namespace ws
