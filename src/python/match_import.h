#pragma once

#include "frontend/syntax.h"
#include "python/objects.h"

namespace ws::python {

/// How the nodes within a statement are imported.
struct NodeImports {
  std::function<Location(nb::handle)> location;
  std::function<frontend::syntax::Expression(nb::handle)> expression;
  std::function<frontend::syntax::Block(nb::handle)> block;
};

/// A `match` statement, as a chain of `if` statements.
frontend::syntax::Statement import_match(nb::handle node, const NodeImports& import);

} // namespace ws::python
