// The whole compiler, top to bottom.

#include "compiler/pipeline.h"

#include "compiler/stages.h"
#include "ir/warps.h"
#include "passes/assign_gangs.h"
#include "passes/exchange_warp_calls.h"
#include "passes/expand_atomics.h"
#include "passes/expand_barrier_counts.h"
#include "passes/expand_warp_calls.h"
#include "passes/fix_block_shape.h"
#include "passes/fuse_multiply_add.h"
#include "passes/inline_calls.h"
#include "passes/local_atomics.h"
#include "passes/lower_accesses.h"
#include "passes/math/complete_cpu_math.h"
#include "passes/memory_limits.h"
#include "passes/simplify.h"
#include "passes/vectorize/vectorize.h"
#include "passes/widen_halves.h"
#include "passes/yield_when_polling.h"

namespace ws::compiler {

using namespace passes;
using ir::FunctionPtr;

namespace {

FunctionPtr prepare(Stages& stages, const ir::Function& kernel, bool fuse, HalfSupport halves) {
  FunctionPtr code =
      fuse ? stages.after("fuse_multiply_add", fuse_multiply_add(kernel)) : simplify(kernel);
  return stages.after("widen_halves", widen_halves(*code, halves));
}

FunctionPtr lower_memory(Stages& stages, const ir::Function& function, Checks checks) {
  const FunctionPtr code = stages.after("lower_accesses", lower_accesses(function, checks));
  return stages.after("expand_atomics", expand_atomics(*code));
}

} // namespace

FunctionPtr specialize(const frontend::SourceFunction& kernel, const Signature& signature) {
  Stages stages;
  ir::Module module = frontend::lower_kernel(kernel, signature);
  for (FunctionPtr& callee : module.callees) callee = stages.after("frontend", std::move(callee));
  FunctionPtr code = stages.after("frontend", std::move(module.kernel));
  code = stages.after("inline_calls", inline_calls(*code));
  code = stages.after("simplify", simplify(*code));
  check_memory_limits(*code, max_local_bytes);
  refuse_local_atomics(*code);
  return code;
}

CpuProgram lower_for_cpu(const ir::Function& kernel, const Options& options, const Dim3& block) {
  Stages stages;
  const bool has_warp_ops = contains_if(kernel.root(), ir::is_warp_op);
  const GangLayout layout = GangLayout::choose(block, has_warp_ops, options.max_lanes);
  const bool vectorizes = layout.lanes > 1;

  FunctionPtr code =
      prepare(stages, kernel, options.fuse && codegen::cpu_has_fma(), HalfSupport::Conversions);
  code = stages.after("complete_cpu_math", complete_cpu_math(*code, codegen::cpu_has_fma()));
  code = stages.after("fix_block_shape", fix_block_shape(*code, block));
  code = stages.after("expand_barrier_counts", expand_barrier_counts(*code));
  code = stages.after("yield_when_polling", yield_when_polling(*code));
  code = stages.after("assign_gangs", simplify(*assign_gangs(*code, layout)));
  if (has_warp_ops && !(vectorizes && warp_calls_converge(*code, layout.lanes)))
    code = stages.after("exchange_warp_calls", simplify(*exchange_warp_calls(*code, layout)));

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
  for (Phase& phase : phases) phase.function = lower_memory(stages, *phase.function, checks);

  ScheduledKernel scheduled = schedule(phases, layout, block_convergence);
  scheduled.entry = stages.after("schedule", simplify(*scheduled.entry));
  return {layout, std::move(scheduled), options.optimize};
}

std::string generate_for_cpu(const CpuProgram& program, codegen::Output output) {
  const ir::Function& entry = *program.kernel.entry;
  Stages stages;
  if (stages.is_dumping())
    stages.after_text("LLVM's optimiser",
                      compile_for_cpu(entry, codegen::Output::Llvm, program.optimize));
  std::string code = compile_for_cpu(entry, output, program.optimize);
  stages.after_text("LLVM's optimiser and code generator", "");
  return code;
}

std::string compile_for_gpu(const ir::Function& kernel, const Options& options,
                            codegen::GpuOptions target, codegen::Output output) {
  target.optimize = options.optimize;
  target.flush_subnormals = options.fastmath;
  Stages stages;
  FunctionPtr code = prepare(stages, kernel, options.fuse, HalfSupport::Arithmetic);
  if (codegen::vendor_of(target.architecture) == codegen::Vendor::Amd) {
    check_memory_limits(kernel, max_local_bytes_on_amd);
    code = stages.after("expand_barrier_counts", expand_barrier_counts(*code));
    code = stages.after("expand_warp_calls", expand_warp_calls(*code));
  }
  if (target.block) code = stages.after("fix_block_shape", fix_block_shape(*code, *target.block));
  code = stages.after("simplify", simplify(*lower_memory(stages, *code, Checks::None)));
  if (stages.is_dumping())
    stages.after_text("LLVM's optimiser", compile_for_gpu(*code, target, codegen::Output::Llvm));
  std::string result = compile_for_gpu(*code, target, output);
  stages.after_text("LLVM's optimiser and code generator", "");
  return result;
}

} // namespace ws::compiler
