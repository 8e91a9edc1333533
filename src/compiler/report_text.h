// Turning what a kernel reported into text.
#pragma once

#include "passes/lower_reports.h"

namespace ws::compiler {

/// What went wrong at a fault site, given the words that it stored.
std::string fault_text(const passes::ReportSite& site, std::span<const int64_t> values);
/// The lines that `words` hold.
std::string printed_text(const std::vector<passes::ReportSite>& sites,
                         std::span<const int64_t> words);

} // namespace ws::compiler
