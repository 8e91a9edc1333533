#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ws::codegen {

/// In a shared object, every symbol must be defined.
enum class Linked : uint8_t { Shared, Relocatable };

/// Links ELF objects, in this process.
std::string link_objects(const std::vector<std::string>& objects, Linked kind,
                         const std::vector<std::string>& options = {});

} // namespace ws::codegen
