// Loads and stores that say how a GPU is to cache them.

#include "builtins/builtin.h"
#include "builtins/elements.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using ir::LoadKind;
using ir::StoreKind;

const Array& array_of_numbers(const Context& context, const Value& value, const std::string& name) {
  const Array& array = context.array(value, "the first argument of " + name);
  if (array.composite || is_narrow(array.dtype) ||
      !(is_integer(array.dtype) || is_float(array.dtype)))
    context.fail(concat(name, " is not defined for ", array.element().name(), " arrays"),
                 "Use an array of integers or floats, or index it plainly.");
  return array;
}

void add_load(BuiltinTable& table, const std::string& name, LoadKind kind, const std::string& doc) {
  const auto expand = [name, kind](const Context& context, const Arguments& given) -> Value {
    const Array& array = array_of_numbers(context, given[0], name);
    // These two go past the nearest cache, so programs use them to wait for other threads.
    if (kind == LoadKind::Cg || kind == LoadKind::Cv)
      context.b.append(ir::Opcode::Sleep, {context.b.uint32(0)},
                       ir::Attributes::of(ir::SleepKind::Instant));
    return Scalar{context.b.load(array.dtype, read_access(context, array, given[1]), kind),
                  {array.dtype}};
  };
  add_intrinsic(table, name, {"array", "i"}, expand, "`array[i]`, " + doc);
}

void add_store(BuiltinTable& table, const std::string& name, StoreKind kind,
               const std::string& doc) {
  const auto expand = [name, kind](const Context& context, const Arguments& given) -> Value {
    const ir::Access access =
        write_access(context, array_of_numbers(context, given[0], name), given[1], given[2]);
    context.b.append(ir::Opcode::Store, access.operands(),
                     {.imm = static_cast<int64_t>(kind), .symbol = access.name});
    return None{};
  };
  add_intrinsic(table, name, {"array", "i", "value"}, expand, "`array[i] = value`, " + doc);
}

} // namespace

void add_cache_hints(BuiltinTable& table) {
  add_load(table, "ldca", LoadKind::Ca, "which a GPU caches at all levels.");
  add_load(table, "ldcg", LoadKind::Cg, "read anew from the cache that all blocks share.");
  add_load(table, "ldcs", LoadKind::Cs, "which is unlikely to be needed again.");
  add_load(table, "ldlu", LoadKind::Lu, "which is used for the last time.");
  add_load(table, "ldcv", LoadKind::Cv, "read anew from memory, which the host may have written.");
  add_store(table, "stcg", StoreKind::Cg, "into the cache that all blocks share.");
  add_store(table, "stcs", StoreKind::Cs, "which is unlikely to be needed again.");
  add_store(table, "stwb", StoreKind::Wb, "which a GPU may hold in any cache.");
  add_store(table, "stwt", StoreKind::Wt, "written through to memory.");
}

} // namespace ws::builtins
