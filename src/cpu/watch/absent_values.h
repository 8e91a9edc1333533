#pragma once

#include "ir/rewriter.h"

#include <set>

namespace ws::cpu {

/// Follows values that were shuffled from absent lanes to where they are used. Each value that may
/// be one gets a mark: a uint32 that is 0, or else an AbsentValue.
class AbsentValues {
public:
  AbsentValues(const ir::Function& source, ir::Rewriter& values, ir::Builder& builder);

  /// Call this before copying `op`. Returns the mark of what `op` uses, or null if that has none.
  ir::Value* before(const ir::Op& op);
  /// Call this after copying it. `site` is that of a shuffle.
  void after(const ir::Op& op, int site);

private:
  ir::Value* mark_of(const ir::Value* value) const;
  ir::Value* first_mark(const ir::Values& values) const;
  ir::Value* either(ir::Value* first, ir::Value* second) const;
  ir::Value* cell_of(const ir::Value* receiver);
  void hand_over(const ir::Values& given, const ir::Values& receivers);
  void receive(const ir::Values& receivers, ir::Value* otherwise);
  ir::Value* shuffled(const ir::Op& shuffle, int site);

  ir::Rewriter& values_;
  ir::Builder& b_;
  std::set<const ir::Value*> suspects_;
  std::map<const ir::Value*, ir::Value*> marks_;
  /// Marks cross control flow in local memory, so that its ops need no more results.
  std::map<const ir::Value*, std::shared_ptr<const ir::Allocation>> cells_;
};

} // namespace ws::cpu
