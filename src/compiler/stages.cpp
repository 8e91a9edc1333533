#include "compiler/stages.h"

#include "ir/printer.h"
#include "ir/verifier.h"
#include "types/text.h"

#include <cstdio>
#include <cstdlib>

namespace ws::compiler {

Stages::Stages() {
  const char* setting = std::getenv("WARPSMITH_DUMP");
  is_dumping_ = setting && *setting != '\0' && std::string_view(setting) != "0";
}

ir::FunctionPtr Stages::after(std::string_view stage, ir::FunctionPtr function) {
  if (is_dumping_) after_text(stage, ir::print(*function));
  ir::verify(*function);
  return function;
}

void Stages::after_text(std::string_view stage, std::string_view text) {
  if (!is_dumping_) return;
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start_;
  std::fputs(concat("// after ", stage, " (", taken.count(), " ms)\n", text, "\n").c_str(), stderr);
  start_ = std::chrono::steady_clock::now();
}

} // namespace ws::compiler
