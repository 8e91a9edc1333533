#pragma once

#include "ir/ir.h"

#include <set>

namespace ws::passes {

/// A recursion may go this deep, if its frames fit in the bytes below; but at least the least.
inline constexpr int64_t max_recursion_depth = 256;
inline constexpr int64_t least_recursion_depth = 16;
inline constexpr int64_t recursion_stack_bytes = int64_t{32} * 1024;

/// Turns recursive functions into loops over a stack in local memory. Then they can be inlined, and
/// no later pass or target knows of calls.
class Recursions {
public:
  /// `function`, or else a twin that cannot reach a call to itself.
  const ir::Function* without_recursion(const ir::Function& function);

private:
  using Functions = std::set<const ir::Function*>;

  const Functions& reached_from(const ir::Function& function);

  std::map<const ir::Function*, Functions> reached_;
  std::map<const ir::Function*, ir::FunctionPtr> twins_;
};

} // namespace ws::passes
