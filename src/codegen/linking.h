#pragma once

#include <map>
#include <string>
#include <vector>

namespace ws::codegen {

/// What becomes a LinkedVariant.
struct LinkedModule {
  std::string bytes;
  std::string entry; ///< A function of the objects, or empty.
  bool is_dense;
};

using LinkedKernels = std::map<std::string, std::vector<LinkedModule>>;

/// One relocatable object, with the code of `objects` and a LinkedKernel for each symbol. It is for
/// the architecture of this CPU level.
std::string link_kernels(const LinkedKernels& kernels, std::vector<std::string> objects,
                         std::string_view level);

} // namespace ws::codegen
