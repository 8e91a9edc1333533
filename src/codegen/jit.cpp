#include "codegen/jit.h"

#include "codegen/backend.h"
#include "codegen/bundled_files.h"
#include "ir/errors.h"
#include "support/text.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <atomic>
#include <dlfcn.h>

namespace ws::codegen {
namespace {

namespace orc = llvm::orc;

/// Our copy is opened privately so that PyTorch keeps its own.
void* sleef() {
  static void* const library =
      dlopen(bundled_file(WARPSMITH_SLEEF_FILE).c_str(), RTLD_LAZY | RTLD_LOCAL);
  return library;
}

/// Finds what kernels call: SLEEF, the runtime's functions, and a few of the C library's.
class MathLibraries final : public orc::DefinitionGenerator {
public:
  explicit MathLibraries(LoadedCode::FindFunction find_function) : find_function_(find_function) {}

private:
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/,
                            orc::JITDylib& library, orc::JITDylibLookupFlags /*flags*/,
                            const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      const bool is_sleef = (*name).starts_with("Sleef_");
      if (is_sleef && !sleef())
        return llvm::createStringError(WARPSMITH_SLEEF_FILE " is missing; reinstall Warpsmith");
      void* address = find_function_(*name);
      if (!address) address = dlsym(is_sleef ? sleef() : RTLD_DEFAULT, (*name).str().c_str());
      if (address)
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    return library.define(orc::absoluteSymbols(std::move(found)));
  }

  LoadedCode::FindFunction find_function_;
};

/// Never destroyed: kernels may outlive static destructors.
orc::LLJIT& jit() {
  static orc::LLJIT* const instance = [] {
    initialize_llvm();
    auto made = orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create();
    if (!made) throw ToolchainError("cannot start the JIT: " + llvm::toString(made.takeError()));
    return made->release();
  }();
  return *instance;
}

orc::JITDylib& new_library() {
  static std::atomic<uint64_t> count = 0;
  return jit().getExecutionSession().createBareJITDylib(concat("kernel", count++));
}

void unload(orc::JITDylib& library) {
  llvm::consumeError(jit().getExecutionSession().removeJITDylib(library));
  jit().getExecutionSession().getSymbolStringPool()->clearDeadEntries();
}

} // namespace

LoadedCode::LoadedCode(const std::string& object, FindFunction find_function)
    : library_(&new_library()) {
  library_->addGenerator(std::make_unique<MathLibraries>(find_function));
  llvm::Error error = jit().addObjectFile(*library_, llvm::MemoryBuffer::getMemBufferCopy(object));
  orc::ExecutorAddr address;
  if (!error) error = jit().lookup(*library_, cpu_entry_symbol).moveInto(address);
  if (error) {
    unload(*library_);
    throw ToolchainError("cannot load the compiled kernel: " + llvm::toString(std::move(error)));
  }
  entry_ = address.toPtr<CpuEntry>();
}

// NOLINTNEXTLINE(bugprone-exception-escape): only on running out of memory
LoadedCode::~LoadedCode() { unload(*library_); }

} // namespace ws::codegen
