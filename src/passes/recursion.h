#pragma once

#include "ir/ir.h"

#include <set>

namespace ws::passes {

/// A recursion may go this deep, if its frames fit in the bytes below; but at least the least.
inline constexpr int64_t max_recursion_depth = 256;
inline constexpr int64_t least_recursion_depth = 16;
inline constexpr int64_t recursion_stack_bytes = int64_t{32} * 1024;

/// The local memory of a kernel's recursions. A GPU reserves it for every thread that it can hold,
/// so recursions that never run at the same time use the same.
class Stacks {
public:
  /// At least `count` elements, for a recursion within which others nest `height` deep.
  std::shared_ptr<const ir::Allocation> frames(int height, int64_t element_bytes, int64_t count);
  /// New memory that all calls of one recursion use.
  std::shared_ptr<const ir::Allocation> reused(int64_t element_bytes, int64_t count);
  bool owns(const ir::Allocation* allocation) const { return owned_.contains(allocation); }

private:
  std::shared_ptr<ir::Allocation> allocate(int64_t element_bytes, int64_t count);

  std::map<std::pair<int, int64_t>, std::shared_ptr<ir::Allocation>> frames_;
  std::set<const ir::Allocation*> owned_;
};

/// Turns recursive functions into loops over a stack in local memory. Then they can be inlined, and
/// no later pass or target knows of calls.
class Recursions {
public:
  /// `function`, or else a twin that cannot reach a call to itself.
  const ir::Function* without_recursion(const ir::Function& function);
  const Stacks& stacks() const { return stacks_; }

private:
  using Functions = std::set<const ir::Function*>;

  const Functions& reached_from(const ir::Function& function);
  /// The functions that it calls and that call it.
  Functions cycle_of(const ir::Function& function);
  /// How many other recursions can be in progress within a call of it.
  int height_of(const ir::Function& function);

  std::map<const ir::Function*, Functions> reached_;
  std::map<const ir::Function*, int> heights_;
  std::map<const ir::Function*, ir::FunctionPtr> twins_;
  Stacks stacks_;
};

} // namespace ws::passes
