// Turning what a kernel reported into text.
#pragma once

#include "abi/report_site.h"

#include <span>

namespace ws::loader {

/// Whether the site has all the values that its text needs.
bool can_be_reported(const ReportSite& site, bool is_fault);
/// What went wrong at a fault site, given the words that it stored.
std::string fault_text(const ReportSite& site, std::span<const int64_t> values);
/// The lines that `words` hold.
std::string printed_text(const std::vector<ReportSite>& sites, std::span<const int64_t> words);

} // namespace ws::loader
