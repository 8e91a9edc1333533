// The whole compiler, top to bottom.

#include "compiler/pipeline.h"

#include "compiler/stages.h"
#include "passes/assign_gangs.h"
#include "passes/exchange_shuffles.h"
#include "passes/fix_block_shape.h"
#include "passes/fuse_multiply_add.h"
#include "passes/inline_calls.h"
#include "passes/lower_accesses.h"
#include "passes/memory_limits.h"
#include "passes/simplify.h"
#include "passes/vectorize/vectorize.h"

namespace ws::compiler {

using namespace passes;
using ir::FunctionPtr;

namespace {

/// The last steps that the CPU and the GPUs have in common.
FunctionPtr prepare(Stages& stages, const ir::Function& kernel, bool fuse,
                    const std::optional<Dim3>& block) {
  FunctionPtr code =
      fuse ? stages.after("fuse_multiply_add", fuse_multiply_add(kernel)) : simplify(kernel);
  return block ? stages.after("fix_block_shape", fix_block_shape(*code, *block)) : std::move(code);
}

} // namespace

FunctionPtr specialize(const frontend::SourceFunction& kernel, const Signature& signature) {
  Stages stages;
  ir::Module module = frontend::lower_kernel(kernel, signature);
  for (FunctionPtr& callee : module.callees) callee = stages.after("frontend", std::move(callee));
  FunctionPtr code = stages.after("frontend", std::move(module.kernel));
  code = stages.after("inline_calls", inline_calls(*code));
  code = stages.after("simplify", simplify(*code));
  check_memory_limits(*code);
  return code;
}

CpuProgram lower_for_cpu(const ir::Function& kernel, const Options& options, const Dim3& block) {
  Stages stages;
  const bool shuffles = contains(kernel.root(), ir::Opcode::Shuffle);
  const GangLayout layout = GangLayout::choose(block, shuffles, options.max_lanes);
  const bool vectorizes = layout.lanes > 1;

  FunctionPtr code = prepare(stages, kernel, options.fuse && codegen::cpu_has_fma(), block);
  code = stages.after("assign_gangs", simplify(*assign_gangs(*code, layout)));
  if (shuffles && !(vectorizes && shuffles_converge(*code, layout.lanes)))
    code = stages.after("exchange_shuffles", simplify(*exchange_shuffles(*code, layout)));

  Phases phases = split_into_phases(*code);
  for (Phase& phase : phases)
    phase.function = stages.after("split_into_phases", simplify(*phase.function));
  const BlockConvergence block_convergence(phases);

  if (vectorizes) {
    const GangConvergence convergence(phases, layout.lanes);
    for (size_t index = 0; index < phases.size(); ++index) {
      FunctionPtr& phase = phases[index].function;
      phase = stages.after("vectorize", vectorize(*phase, index, layout, convergence));
    }
  }
  const Checks checks = options.boundscheck ? Checks::All : Checks::NoIndices;
  for (Phase& phase : phases)
    phase.function = stages.after("lower_accesses", lower_accesses(*phase.function, checks));

  ScheduledKernel scheduled = schedule(phases, layout, block_convergence);
  scheduled.entry = stages.after("schedule", simplify(*scheduled.entry));
  return {layout, std::move(scheduled)};
}

std::string generate_for_cpu(const CpuProgram& program, codegen::Output output) {
  const ir::Function& entry = *program.kernel.entry;
  Stages stages;
  if (stages.is_dumping())
    stages.after_text("LLVM's optimiser", compile_for_cpu(entry, codegen::Output::Llvm));
  std::string code = compile_for_cpu(entry, output);
  stages.after_text("LLVM's optimiser and code generator", "");
  return code;
}

std::string compile_to_ptx(const ir::Function& kernel, const Options& options,
                           const codegen::NvptxOptions& target) {
  Stages stages;
  FunctionPtr code = prepare(stages, kernel, options.fuse, target.block);
  code = stages.after("lower_accesses", simplify(*lower_accesses(*code, Checks::None)));
  std::string ptx = codegen::compile_to_ptx(*code, target);
  stages.after_text("LLVM's optimiser and code generator", ptx);
  return ptx;
}

} // namespace ws::compiler
