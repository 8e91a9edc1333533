#include "codegen/backend.h"

#include "codegen/emitter.h"
#include "codegen/llvm_faults.h"
#include "ir/errors.h"
#include "support/cancellation.h"

#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace ws::codegen {
namespace {

/// Without a handler, LLVM prints an error and exits the process.
void collect_error(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

void run_passes(llvm::Module& module, const Target& target, const std::string& pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](llvm::StringRef, const llvm::Any&) { return !is_cancelled(); });
  llvm::PassBuilder builder(&target.machine(), {}, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);

  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    throw InternalError(llvm::toString(std::move(error)));
  passes.run(module, modules);
}

/// What `addPassesToEmitFile` does, with a say for the target in between.
void add_code_generator(llvm::legacy::PassManager& passes, const Target& target,
                        llvm::raw_pwrite_stream& stream, llvm::CodeGenFileType type) {
  llvm::TargetMachine& machine = target.machine();
  llvm::TargetPassConfig* config = machine.createPassConfig(passes);
  auto* machine_module = new llvm::MachineModuleInfoWrapperPass(&machine);
  passes.add(config);
  passes.add(machine_module);
  config->setDisableVerify(true);
  target.adjust_code_generator(*config);
  config->addISelPasses();
  config->addMachinePasses();
  config->setInitialized();
  machine.addAsmPrinter(passes, stream, nullptr, type, machine_module->getMMI().getContext());
}

std::string write(llvm::Module& module, const Target& target, Output output) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  if (output == Output::Llvm) {
    module.print(stream, nullptr);
  } else {
    using llvm::CodeGenFileType;
    llvm::legacy::PassManager passes;
    add_code_generator(passes, target, stream,
                       output == Output::Object ? CodeGenFileType::ObjectFile
                                                : CodeGenFileType::AssemblyFile);
    passes.run(module);
  }
  return std::string(code);
}

} // namespace

std::shared_mutex& llvm_options_lock() {
  static std::shared_mutex lock;
  return lock;
}

void initialize_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
#define WS_INITIALIZE(name)                                                                        \
  LLVMInitialize##name##TargetInfo();                                                              \
  LLVMInitialize##name##Target();                                                                  \
  LLVMInitialize##name##TargetMC();                                                                \
  LLVMInitialize##name##AsmPrinter()
    WS_INITIALIZE(X86);
    WS_INITIALIZE(AArch64);
    WS_INITIALIZE(NVPTX);
    WS_INITIALIZE(AMDGPU);
    switch_off_faulty_passes();
  });
}

llvm::TargetMachine& machine_for(const std::string& triple, llvm::StringRef processor,
                                 llvm::StringRef features) {
  thread_local std::map<std::string, std::unique_ptr<llvm::TargetMachine>> machines;
  std::unique_ptr<llvm::TargetMachine>& machine = machines[(processor + " " + features).str()];
  if (machine) return *machine;
  const std::shared_lock lock(llvm_options_lock());
  initialize_llvm();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(llvm::Triple(triple), error);
  if (!target) throw InternalError(error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  machine.reset(target->createTargetMachine(llvm::Triple(triple), processor, features, options,
                                            llvm::Reloc::PIC_));
  return *machine;
}

std::string generate(const ir::Function& function, Target& target, Output output, bool optimize) {
  const std::shared_lock lock(llvm_options_lock());
  std::string errors;
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(collect_error, &errors);
  llvm::Module module("kernel", context);
  module.setTargetTriple(target.machine().getTargetTriple());
  module.setDataLayout(target.machine().createDataLayout());
  emit_function(function, target, module);

  // Release builds of LLVM check nothing by themselves.
  llvm::raw_string_ostream error_stream(errors);
  if (llvm::verifyModule(module, &error_stream)) throw InternalError(errors);
  target.link_libraries(module);
  run_passes(module, target, target.pipeline(module, optimize));
  stop_if_cancelled();
  target.adjust_optimized(module);
  std::string code = write(module, target, output);
  if (!errors.empty()) throw InternalError(errors);
  return code;
}

} // namespace ws::codegen
