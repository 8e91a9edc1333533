// A libFuzzer target for modules and cache entries. scripts/fuzz-loaders builds and runs it.

#include "abi/cpu_entry.h"
#include "loader/kernel_module.h"
#include "loader/report_text.h"

#include <cstdlib>

namespace {

using namespace ws::loader;

/// Does all that a launch may do with a module that was accepted.
void use(const KernelModule& module) {
  const ws::FaultRecord record{};
  for (const ws::ReportSite& site : module.faults) fault_text(site, record.values);
  for (size_t site = 0; site < module.prints.size(); ++site) {
    std::vector<int64_t> words(module.prints[site].value_types.size() + 1,
                               static_cast<int64_t>(site));
    printed_text(module.prints, words);
  }
  module.layout.thread_at(37, module.layout.block);
  const std::string again = write_module(module);
  if (write_module(read_module(again)) != again) std::abort();
}

template <typename Read> void attempt(const Read& read, std::string_view bytes) {
  try {
    use(read(bytes));
  } catch (const std::invalid_argument&) { // NOLINT(bugprone-empty-catch): refusing is fine
  }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string input(data, size);
  // No mutation would get past the checksum by itself.
  for (const std::string& bytes : {input, with_checksum(input)}) {
    attempt(read_module, bytes);
    attempt(read_with_exceptions, bytes);
    attempt(read_with_exceptions, input.substr(size - std::min<size_t>(size, 12)) + '\n' + bytes);
  }
  return 0;
}
