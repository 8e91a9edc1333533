#pragma once

#include "ir/ir.h"

namespace ws::ir {

std::string to_string(Type type);

/// The function as text. Values and labels are numbered in order of appearance.
/// docs/architecture.md explains the notation.
std::string print(const Function& function);

} // namespace ws::ir
