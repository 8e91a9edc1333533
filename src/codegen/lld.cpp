#include "codegen/lld.h"

#include "codegen/backend.h"

#include <lld/Common/Driver.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <fstream>
#include <mutex>

LLD_HAS_DRIVER(elf)

// lld refers to every back end and to Polly, for link-time optimisation, which we never ask for.
// NOLINTBEGIN(readability-identifier-naming)
#define WS_OMIT_TARGET(name)                                                                       \
  extern "C" void LLVMInitialize##name##Target() {}                                                \
  extern "C" void LLVMInitialize##name##TargetInfo() {}                                            \
  extern "C" void LLVMInitialize##name##TargetMC() {}                                              \
  extern "C" void LLVMInitialize##name##AsmPrinter() {}                                            \
  extern "C" void LLVMInitialize##name##AsmParser() {}
extern "C" void LLVMInitializeAArch64AsmParser() {}
// clang-format off
WS_OMIT_TARGET(ARM) WS_OMIT_TARGET(AVR) WS_OMIT_TARGET(BPF)
WS_OMIT_TARGET(Hexagon) WS_OMIT_TARGET(Lanai) WS_OMIT_TARGET(LoongArch) WS_OMIT_TARGET(M68k)
WS_OMIT_TARGET(MSP430) WS_OMIT_TARGET(Mips) WS_OMIT_TARGET(PowerPC) WS_OMIT_TARGET(RISCV)
WS_OMIT_TARGET(SPIRV) WS_OMIT_TARGET(Sparc) WS_OMIT_TARGET(SystemZ) WS_OMIT_TARGET(VE)
WS_OMIT_TARGET(WebAssembly) WS_OMIT_TARGET(XCore) WS_OMIT_TARGET(Xtensa)

llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}
// clang-format on
// NOLINTEND(readability-identifier-naming)

namespace ws::codegen {

std::string link_objects(const std::vector<std::string>& objects, Linked kind,
                         const std::vector<std::string>& options) {
  llvm::SmallString<128> directory;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("warpsmith", directory))
    throw ToolchainError("cannot make a temporary directory for the linker: " + error.message());
  const llvm::scope_exit remove(
      [&] { [[maybe_unused]] auto ignored = llvm::sys::fs::remove_directories(directory); });
  const std::string output = std::string(directory) + "/linked";
  std::vector<std::string> inputs;
  for (const std::string& object : objects)
    std::ofstream(inputs.emplace_back(output + std::to_string(inputs.size())), std::ios::binary)
        << object;
  std::vector<const char*> command{"ld.lld", "--threads=1", "-o", output.c_str()};
  if (kind == Linked::Shared) command.insert(command.end(), {"-shared", "--no-undefined"});
  else command.push_back("--relocatable");
  for (const std::string& option : options) command.push_back(option.c_str());
  for (const std::string& input : inputs) command.push_back(input.c_str());

  const std::scoped_lock lock(llvm_options_lock());
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  lld::lldMain(command, stream, stream, {{lld::Gnu, &lld::elf::link}});
  const auto linked = llvm::MemoryBuffer::getFile(output);
  if (!linked) throw ToolchainError("cannot link the kernel: " + messages);
  return (*linked)->getBuffer().str();
}

} // namespace ws::codegen
