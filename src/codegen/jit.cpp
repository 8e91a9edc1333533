#include "codegen/jit.h"

#include "codegen/backend.h"
#include "codegen/bundled_files.h"
#include "codegen/lld.h"
#include "ir/errors.h"
#include "support/settings.h"
#include "support/text.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/FileSystem.h>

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
void* find_callee(llvm::StringRef name, LoadedCode::FindFunction find_function) {
  void* address = find_function(name);
  return address ? address
                 : dlsym(name.starts_with("Sleef_") ? sleef() : RTLD_DEFAULT, name.str().c_str());
}

class MathLibraries final : public orc::DefinitionGenerator {
public:
  explicit MathLibraries(LoadedCode::FindFunction find_function) : find_function_(find_function) {}

private:
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/,
                            orc::JITDylib& library, orc::JITDylibLookupFlags /*flags*/,
                            const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      if ((*name).starts_with("Sleef_") && !sleef())
        return llvm::createStringError(WARPSMITH_SLEEF_FILE " is missing; reinstall Warpsmith");
      if (void* address = find_callee(*name, find_function_))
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

bool is_profiled() {
  // `perf record` sets this for the command that it starts.
  static const bool is_wanted =
      std::getenv("PERF_BUILDID_DIR") || text_from_environment("WARPSMITH_PERF") == "1";
  return is_wanted;
}

void LoadedCode::load_as_file(const std::string& object, const std::string& entry,
                              FindFunction find_function) {
  auto parsed = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, entry));
  if (!parsed)
    throw ToolchainError("cannot load the compiled kernel: " + llvm::toString(parsed.takeError()));
  std::vector<std::string> options{"--build-id"};
  for (const llvm::object::SymbolRef& symbol : (*parsed)->symbols()) {
    if ((llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) == 0) continue;
    const llvm::StringRef name = llvm::cantFail(symbol.getName());
    if (void* address = find_callee(name, find_function))
      options.push_back(concat("--defsym=", name.str(), "=", reinterpret_cast<uint64_t>(address)));
  }
  int descriptor = -1;
  llvm::SmallString<128> path;
  if (const std::error_code error =
          llvm::sys::fs::createTemporaryFile("warpsmith-perf", "so", descriptor, path))
    throw ToolchainError("cannot write the kernel for perf: " + error.message());
  llvm::raw_fd_ostream(descriptor, true) << link_objects({object}, Linked::Shared, options);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  entry_ = reinterpret_cast<CpuEntry>(library ? dlsym(library, entry.c_str()) : nullptr);
  if (!entry_) throw ToolchainError(concat("cannot load the compiled kernel: ", dlerror()));
}

LoadedCode::LoadedCode(const std::string& object, const std::string& entry,
                       FindFunction find_function) {
  if (is_profiled()) {
    load_as_file(object, entry, find_function);
    return;
  }
  library_ = &new_library();
  library_->addGenerator(std::make_unique<MathLibraries>(find_function));
  llvm::Error error = jit().addObjectFile(*library_, llvm::MemoryBuffer::getMemBufferCopy(object));
  orc::ExecutorAddr address;
  if (!error) error = jit().lookup(*library_, entry).moveInto(address);
  if (error) {
    unload(*library_);
    throw ToolchainError("cannot load the compiled kernel: " + llvm::toString(std::move(error)));
  }
  entry_ = address.toPtr<CpuEntry>();
}

// NOLINTNEXTLINE(bugprone-exception-escape): only on running out of memory
LoadedCode::~LoadedCode() {
  if (library_) unload(*library_);
}

} // namespace ws::codegen
