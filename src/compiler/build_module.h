#pragma once

#include "compiler/pipeline.h"
#include "loader/loaded_kernel.h"

namespace ws::compiler {

using loader::KernelModule;

/// `architecture` is "cpu" or a device's own.
KernelModule build_module(const TypedCode& kernel, const Options& options, const Launches& launches,
                          const std::string& architecture, const std::string& libdevice_path = "");

/// For the CPU, with the events that `instrumentation` asks for, and with every check.
KernelModule build_watched_module(const TypedCode& kernel, Options options, const Dim3& block,
                                  cpu::Instrumentation& instrumentation);

/// Code for the CPU is linked into this process.
std::unique_ptr<loader::LoadedKernel> load(KernelModule module, runtime::Device& device,
                                           loader::CpuCode code = {});

} // namespace ws::compiler
