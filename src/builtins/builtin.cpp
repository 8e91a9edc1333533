#include "builtins/builtin.h"

namespace ws::builtins {

const BuiltinTable& builtin_table() {
  static const BuiltinTable table = [] {
    BuiltinTable entries;
    for (const auto add :
         {add_positions, add_memory, add_synchronization, add_atomics, add_math, add_python})
      add(entries);
    return entries;
  }();
  return table;
}

const Builtin* find_builtin(std::string_view module, std::string_view name) {
  for (const Builtin& entry : builtin_table())
    if (entry.module == module && entry.name == name) return &entry;
  return nullptr;
}

} // namespace ws::builtins
