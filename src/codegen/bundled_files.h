#pragma once

#include <dlfcn.h>
#include <filesystem>

namespace ws::codegen {

/// The path of a file that is installed beside this binary.
inline std::string bundled_file(const char* name) {
  static const char anchor = 0;
  Dl_info self{};
  dladdr(&anchor, &self);
  return std::filesystem::path(self.dli_fname).replace_filename(name);
}

} // namespace ws::codegen
