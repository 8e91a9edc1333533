#pragma once

#include "ir/ir.h"
#include "types/launch_shape.h"

#include <functional>
#include <optional>

namespace ws::tests {

/// What a case of tests/passes gives its pass.
struct PassInput {
  const ir::Function& kernel;
  Dim3 block;
  std::string option;
};

/// Gives the text of what the pass made, verified; or nothing, if it declined or changed nothing.
using PassRunner = std::function<std::optional<std::string>(const PassInput&)>;

/// By the names of their files in tests/passes.
const std::map<std::string, PassRunner>& pass_table();

} // namespace ws::tests
