#pragma once

#include <string>
#include <vector>

namespace ws::tests {

/// Holds printed IR to some lines that are expected in it, and says what is wrong, if anything.
///
/// Each has to match a whole line, and they have to come in this order. `...` matches anything. A
/// `%name` or a `^name` matches the same value or label wherever it is used, and no other name's.
/// A line that starts with `no ` must match nowhere. The types of results may be left out.
std::string mismatch(const std::string& text, const std::vector<std::string>& expected);

} // namespace ws::tests
