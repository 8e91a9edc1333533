#pragma once

#include "derive/while_loop.h"
#include "ir/rewriter.h"

namespace ws::derive {

/// A Rewriter that keeps to the form of while_loop.h, even where a condition turns out constant.
class StructuredRewriter : public ir::Rewriter {
public:
  using Rewriter::Rewriter;

protected:
  void rewrite(const ir::Op& op) override;
  void rewrite_all(std::span<ir::Op* const> ops);
  /// Whether to keep a result of an If, or a parameter of a loop.
  virtual bool keeps(const ir::Value* /*value*/) const { return true; }

  ir::Values kept(const ir::Values& receivers, const ir::Values& given);
  void bind_results(const ir::Values& receivers, const ir::Values& values);
  /// Binds a loop's parameters, and rewrites its test.
  ir::Value* start_round(const WhileLoop& loop, const ir::Values& parameters);
  void bind_loop_results(const WhileLoop& loop, const ir::Values& results);
};

} // namespace ws::derive
