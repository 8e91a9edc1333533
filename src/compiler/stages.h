#pragma once

#include "ir/ir.h"

#include <chrono>

namespace ws::compiler {

/// Verifies what each pass of the pipeline makes. With WARPSMITH_DUMP set, it also prints that, and
/// the time taken, to standard error.
class Stages {
public:
  explicit Stages(ir::Stage first) : stage_(first) {}

  static bool is_dump_wanted();

  /// What passes make from now on has to be legal at this stage.
  void enter(ir::Stage stage) { stage_ = stage; }

  void check(std::string_view pass, const ir::Function& function);
  ir::FunctionPtr after(std::string_view pass, ir::FunctionPtr function) {
    return check(pass, *function), std::move(function);
  }
  void after_text(std::string_view pass, std::string_view text);

  /// For a tuning pass: its result takes the place of `code`, unless it is null.
  void tune(std::string_view pass, ir::FunctionPtr& code, ir::FunctionPtr result);
  /// For one that changed something else.
  void note_tuning(std::string_view pass);
  /// The tuning passes that have fired, each once.
  const std::vector<std::string>& tunings() const { return tunings_; }

private:
  ir::Stage stage_;
  bool is_dumping_ = is_dump_wanted();
  std::vector<std::string> tunings_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace ws::compiler
