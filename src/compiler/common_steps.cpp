#include "compiler/common_steps.h"

#include "ir/errors.h"
#include "optimize/assume_launch_facts.h"
#include "optimize/forward_loads.h"
#include "optimize/promote_locals.h"
#include "optimize/refine_ranges.h"
#include "optimize/simplify.h"
#include "optimize/unroll_loops.h"
#include "passes/drop_cache_hints.h"
#include "passes/drop_ops.h"
#include "passes/expand_atomics.h"
#include "passes/expand_barrier_counts.h"
#include "passes/fuse_multiply_add.h"
#include "passes/lower_accesses.h"
#include "passes/resolve_libdevice.h"
#include "passes/widen_halves.h"
#include "passes/yield_when_polling.h"

namespace ws::compiler {

using namespace cpu;
using namespace optimize;
using namespace passes;
using analysis::KernelFacts;
using ir::FunctionPtr;
using ir::Opcode;
using ir::Stage;
namespace trait = ir::trait;

namespace {

void refuse_breakpoints(const ir::Function& kernel, bool is_for_cpu) {
  walk(kernel.root(), [&](const ir::Op& op) {
    if (op.opcode != Opcode::Step) return;
    if (is_for_cpu)
      throw CompileError(op.location, "breakpoint() works only in a plain launch",
                         "Launch the kernel as kernel[grid, block](...), and not through JAX, a "
                         "Tape, autotune or an export.");
    throw CompileError(op.location, "breakpoint() cannot stop a GPU",
                       "Run on the CPU: set WARPSMITH_DEVICE=cpu, or make the arrays and launch "
                       "within `with ws.device(\"cpu\"):`.");
  });
}

} // namespace

FunctionPtr prepare(Stages& stages, const ir::Function& kernel, bool fuse, HalfSupport halves,
                    const std::string& architecture, Instrumentation* instrumentation) {
  refuse_breakpoints(kernel, architecture == "cpu");
  FunctionPtr code = fuse ? stages.after("fuse_multiply_add", fuse_multiply_add(kernel))
                          : stages.after("simplify", simplify(kernel));
  if (const FunctionPtr plainer = drop_cache_hints(*code, architecture != "cpu"))
    code = stages.after("drop_cache_hints", simplify(*plainer));
  if (instrumentation) code = stages.after("instrument", instrument(*code, *instrumentation));
  else if (contains(code->root(), Opcode::ClaimStorage))
    code = stages.after("drop_ops", simplify(*drop_ops(*code, Opcode::ClaimStorage)));
  if (contains(code->root(), Opcode::Libdevice))
    code = stages.after("resolve_libdevice", simplify(*resolve_libdevice(*code, architecture)));
  return stages.after("widen_halves", widen_halves(*code, halves));
}

FunctionPtr optimize_thread(Stages& stages, FunctionPtr& code, const TypedCode& kernel,
                            const Launches& launches) {
  const auto run = [&](std::string_view pass, const FunctionPtr& result) {
    if (result) stages.tune(pass, code, simplify(*result));
  };
  run("assume_launch_facts",
      assume_launch_facts(*code, kernel.arguments, launches.facts, launches.exact_block()));
  if (kernel.facts.has(trait::polls)) return nullptr;
  const FunctionPtr unrolled = unroll_loops(*code);
  FunctionPtr rolled = unrolled ? std::exchange(code, nullptr) : nullptr;
  run("unroll_loops", unrolled);
  run("promote_locals", promote_locals(*code));
  run("forward_loads", forward_loads(*code, launches.facts.is_apart));
  return rolled;
}

void tune_ranges(Stages& stages, FunctionPtr& code, bool keeps_all) {
  if (const FunctionPtr refined = refine_ranges(*code, keeps_all))
    stages.tune("refine_ranges", code, simplify(*refined));
}

FunctionPtr spell_out_waits(Stages& stages, FunctionPtr code, const KernelFacts& facts) {
  if (facts.has(trait::sees_block))
    code = stages.after("expand_barrier_counts", expand_barrier_counts(*code));
  if (facts.has(trait::polls)) code = stages.after("yield_when_polling", yield_when_polling(*code));
  return code;
}

Phases into_phases(Stages& stages, const ir::Function& kernel) {
  Phases phases = split_into_phases(kernel);
  for (Phase& phase : phases)
    phase.function = stages.after("split_into_phases", simplify(*phase.function));
  return phases;
}

Checks checks_of(const Options& options) {
  return options.boundscheck ? Checks::All : Checks::NoIndices;
}

FunctionPtr lower_memory(Stages& stages, const ir::Function& function, Checks checks,
                         bool is_wrapping_rare) {
  FunctionPtr code =
      stages.after("lower_accesses", lower_accesses(function, checks, is_wrapping_rare));
  if (!contains(code->root(), Opcode::Atomic)) return code;
  return stages.after("expand_atomics", expand_atomics(*code));
}

std::string generate(codegen::Output output,
                     const std::function<std::string(codegen::Output)>& compile) {
  Stages stages(Stage::Source);
  if (Stages::is_dump_wanted())
    stages.after_text("LLVM's optimiser", compile(codegen::Output::Llvm));
  std::string code = compile(output);
  stages.after_text("LLVM's optimiser and code generator", "");
  return code;
}

} // namespace ws::compiler
