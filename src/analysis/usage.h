#pragma once

#include "ir/ir.h"

namespace ws::analysis {

/// Which ops and values a function needs for its effects and its results.
class Usage {
public:
  explicit Usage(const ir::Function& function);

  /// The value itself; or, for a result or a loop parameter that only ever passes on one value from
  /// outside, that value.
  const ir::Value* origin(const ir::Value* value) const {
    return origins_[value->id] ? origins_[value->id] : value;
  }
  bool is_needed(const ir::Value* value) const { return needed_values_[value->id]; }
  bool is_needed(const ir::Op& op) const { return needed_ops_[op.id]; }

private:
  bool find_origins(const ir::Op& op);
  void need(const ir::Value* value);
  void need(const ir::Op& op);
  void need_inputs_of(const ir::Value* value);

  std::vector<const ir::Value*> origins_;
  std::vector<bool> changes_in_loop_;
  std::vector<bool> needed_values_;
  std::vector<bool> needed_ops_;
  std::vector<const ir::Value*> pending_;
};

} // namespace ws::analysis
