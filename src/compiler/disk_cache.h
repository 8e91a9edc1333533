#pragma once

#include "compiler/build_module.h"

#include <filesystem>

namespace ws::compiler {

/// The folder of the cache; or empty, if there is to be none.
std::filesystem::path cache_root();

/// What `build_module` gives, from the disk cache if it is there. A cache that is damaged, full or
/// not ours to trust only costs the time to compile.
KernelModule cached_module(const TypedCode& kernel, const Options& options,
                           const Launches& launches, const std::string& architecture,
                           const std::string& libdevice_path);

} // namespace ws::compiler
