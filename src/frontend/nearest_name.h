#pragma once

#include <string>
#include <vector>

namespace ws::frontend {

/// "Did you mean 'x'? " if one of the names is a slip of the finger from `given`; otherwise
/// nothing.
std::string suggest_name(const std::string& given, const std::vector<std::string>& names);

} // namespace ws::frontend
