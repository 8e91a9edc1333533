#pragma once

#include "compiler/pipeline.h"

namespace ws::compiler {

/// A digest of everything that `build_module` depends on, this build of the compiler included. The
/// IR already holds the callees, the captured values and the types.
std::string cache_key(const ir::Function& kernel, const Options& options, const Launches& launches,
                      const std::string& architecture, const std::string& libdevice_path);

} // namespace ws::compiler
