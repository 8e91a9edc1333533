#pragma once

#include <string>

namespace ws::codegen {

/// Links one ELF object into a shared object, in this process. Every symbol must be defined.
std::string link_shared_object(const std::string& object);

} // namespace ws::codegen
