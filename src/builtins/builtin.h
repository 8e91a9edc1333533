#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// The `module` of the names that both `warpsmith` and `warpsmith.cuda` offer.
inline constexpr std::string_view device_module = "warpsmith";

/// One name that kernels can use: its documentation, its typing and its expansion into IR.
struct Builtin {
  using Expand = std::function<Value(const Context&, const Arguments&)>;

  enum class Form : uint8_t {
    Function,
    Optional, ///< Its last parameter may be left out.
    Variadic, ///< Takes any number of positional arguments after its parameters.
    Variable, ///< Read without a call, as `threadIdx.x` is.
    Template, ///< A variable that takes its parameters in square brackets.
  };

  std::string_view module;
  std::string name; ///< Dotted, within the module.
  std::vector<std::string> parameters;
  std::string doc;
  Expand expand;
  Form form = Form::Function;
};

using BuiltinTable = std::vector<Builtin>;

const BuiltinTable& builtin_table();
/// The entries that only mirror another library's list, and which the manual does not repeat.
const BuiltinTable& mirrored_table();
const Builtin* find_builtin(std::string_view module, std::string_view name);

/// Adds an entry of `device_module`.
void add_intrinsic(BuiltinTable& table, std::string name, std::vector<std::string> parameters,
                   Builtin::Expand expand, std::string doc,
                   Builtin::Form form = Builtin::Form::Function);

// The families, one per file.
void add_arithmetic_ufuncs(BuiltinTable& table);
void add_atomics(BuiltinTable& table);
void add_bits(BuiltinTable& table);
void add_cache_hints(BuiltinTable& table);
void add_cmath(BuiltinTable& table);
void add_collectives(BuiltinTable& table);
void add_cupy_memory(BuiltinTable& table);
void add_derivatives(BuiltinTable& table);
void add_flat_loops(BuiltinTable& table);
void add_fp16(BuiltinTable& table);
void add_group_reductions(BuiltinTable& table);
void add_introspection(BuiltinTable& table);
void add_libdevice(BuiltinTable& table);
void add_math(BuiltinTable& table);
void add_memory(BuiltinTable& table);
void add_messages(BuiltinTable& table);
void add_operators(BuiltinTable& table);
void add_positions(BuiltinTable& table);
void add_python(BuiltinTable& table);
void add_rounding(BuiltinTable& table);
void add_synchronization(BuiltinTable& table);
void add_threefry(BuiltinTable& table);
void add_typed_libdevice(BuiltinTable& table);
void add_ufuncs(BuiltinTable& table);
void add_vectors(BuiltinTable& table);
void add_warps(BuiltinTable& table);

} // namespace ws::builtins
