#pragma once

#include "ir/ir.h"

namespace ws::ir {

/// Reads what `print` writes, op for op, and folds nothing. Values and labels may have any names,
/// and `//` starts a comment. The first function is the kernel, and the others are its callees.
///
/// The text has no source locations, messages or contents of constant memory. The result is not
/// verified. Throws std::invalid_argument, which names the line.
Module parse(std::string_view text);

} // namespace ws::ir
