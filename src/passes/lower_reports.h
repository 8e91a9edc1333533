#pragma once

#include "ir/builder.h"

namespace ws::passes {

/// Adds the site of a Print or a Fault that reports `values`, and returns its number.
int64_t add_site(std::vector<ReportSite>& sites, const ir::Op& op,
                 std::span<ir::Value* const> values);
/// A value's bits, as an int64.
ir::Value* report_word(ir::Builder& b, ir::Value* value);

struct Reports {
  std::vector<ReportSite> prints;
  std::vector<ReportSite> faults;
  bool is_needed() const { return !prints.empty() || !faults.empty(); }
};

/// Turns each Print and Fault into writes to the memory of abi/reports.h, whose address
/// becomes the last parameter. A thread that faults then returns, as do those that are polling.
ir::FunctionPtr lower_reports(const ir::Function& kernel, Reports& reports);

} // namespace ws::passes
