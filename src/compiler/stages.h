#pragma once

#include "ir/ir.h"

#include <chrono>

namespace ws::compiler {

/// Verifies what each stage of the pipeline makes. With WARPSMITH_DUMP set, it also prints that,
/// and the time taken, to standard error.
class Stages {
public:
  Stages();

  bool is_dumping() const { return is_dumping_; }
  ir::FunctionPtr after(std::string_view stage, ir::FunctionPtr function);
  void after_text(std::string_view stage, std::string_view text);

private:
  bool is_dumping_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace ws::compiler
