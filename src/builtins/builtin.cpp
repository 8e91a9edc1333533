#include "builtins/builtin.h"

namespace ws::builtins {

const BuiltinTable& builtin_table() {
  static const BuiltinTable table = [] {
    BuiltinTable entries;
    for (const auto add : {add_positions,  add_memory,   add_cache_hints,   add_synchronization,
                           add_warps,      add_atomics,  add_collectives,   add_group_reductions,
                           add_bits,       add_threefry, add_libdevice,     add_fp16,
                           add_math,       add_cmath,    add_ufuncs,        add_arithmetic_ufuncs,
                           add_flat_loops, add_python,   add_introspection, add_rounding,
                           add_messages,   add_vectors,  add_derivatives})
      add(entries);
    return entries;
  }();
  return table;
}

const BuiltinTable& mirrored_table() {
  static const BuiltinTable table = [] {
    BuiltinTable entries;
    for (const auto add : {add_operators, add_cupy_memory, add_typed_libdevice}) add(entries);
    return entries;
  }();
  return table;
}

void add_intrinsic(BuiltinTable& table, std::string name, std::vector<std::string> parameters,
                   Builtin::Expand expand, std::string doc, Builtin::Form form) {
  table.push_back({device_module, std::move(name), std::move(parameters), std::move(doc),
                   std::move(expand), form});
}

const Builtin* find_builtin(std::string_view module, std::string_view name) {
  for (const Builtin& entry : builtin_table())
    if (entry.module == module && entry.name == name) return &entry;
  return nullptr;
}

} // namespace ws::builtins
