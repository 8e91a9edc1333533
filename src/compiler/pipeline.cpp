// From source to a typed kernel, where the pipelines for the CPU and for GPUs start.

#include "compiler/pipeline.h"

#include "compiler/stages.h"
#include "cpu/watch/lower_steps.h"
#include "optimize/simplify.h"
#include "passes/inline_calls.h"
#include "passes/local_atomics.h"
#include "passes/memory_limits.h"
#include "passes/settle_local_layout.h"

namespace ws::compiler {

using namespace optimize;
using namespace passes;
using ir::FunctionPtr;
using ir::Stage;

TypedCode type_kernel(const frontend::SourceFunction& kernel, const frontend::Request& request) {
  Stages stages(Stage::Source);
  const ir::Module module = frontend::lower_kernel(kernel, request);
  for (const FunctionPtr& callee : module.callees) stages.check("frontend", *callee);
  stages.check("frontend", *module.kernel);

  stages.enter(Stage::Thread);
  FunctionPtr code =
      stages.after("inline_calls", inline_calls(*module.kernel, module.first_captured_word));
  code = stages.after("simplify", simplify(*code));
  if (const FunctionPtr settled = settle_local_layout(*code))
    code = stages.after("settle_local_layout", simplify(*settled));
  check_memory_limits(*code, max_local_bytes);
  refuse_local_atomics(*code);
  if (request.steps) code = stages.after("lower_steps", cpu::lower_steps(*code));
  Signature passed = request.is_function ? Signature{} : request.signature;
  passed.insert(passed.end(), request.hidden->begin(), request.hidden->end());
  TypedCode typed(std::move(code), passed, module.result);
  typed.has_breakpoint = contains(typed.function->root(), ir::Opcode::Step);
  typed.hidden_arguments = request.hidden->size();
  return typed;
}

} // namespace ws::compiler
