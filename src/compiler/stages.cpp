#include "compiler/stages.h"

#include "ir/printer.h"
#include "ir/verifier.h"
#include "support/cancellation.h"
#include "support/settings.h"
#include "support/text.h"

#include <cstdio>

namespace ws::compiler {

bool Stages::is_dump_wanted() {
  const std::string_view setting = text_from_environment("WARPSMITH_DUMP");
  return !setting.empty() && setting != "0";
}

void Stages::check(std::string_view pass, const ir::Function& function) {
  stop_if_cancelled();
  if (is_dumping_) after_text(pass, ir::print(function));
  ir::verify(function, stage_);
}

void Stages::after_text(std::string_view pass, std::string_view text) {
  if (!is_dumping_) return;
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start_;
  std::fputs(concat("// after ", pass, " (", taken.count(), " ms)\n", text, "\n").c_str(), stderr);
  start_ = std::chrono::steady_clock::now();
}

void Stages::tune(std::string_view pass, ir::FunctionPtr& code, ir::FunctionPtr result) {
  if (!result) return;
  code = after(pass, std::move(result));
  note_tuning(pass);
}

void Stages::note_tuning(std::string_view pass) {
  if (std::ranges::find(tunings_, pass) == tunings_.end()) tunings_.emplace_back(pass);
}

} // namespace ws::compiler
