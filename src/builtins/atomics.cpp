#include "builtins/builtin.h"
#include "builtins/subscripts.h"
#include "types/text.h"

namespace ws::builtins {
namespace {

Value atomic_add(const Context& context, const Arguments& arguments) {
  const Array& array = context.array(arguments[0], "the first argument of atomic.add");
  if (bits_of(array.dtype) < 32)
    context.fail(concat("atomic.add is not defined for ", name_of(array.dtype), " arrays"),
                 "Use an array of 32-bit or 64-bit integers or floats.");
  const ir::Allocation* allocation = ir::allocation_of(array.data);
  if (allocation && allocation->space == ir::Allocation::Space::Local)
    context.fail("atomic.add is not defined for local arrays",
                 "No other thread sees a local array: use += instead.");
  const ir::Access access = write_access(context, array, arguments[1], arguments[2]);
  return Scalar{context.b.emit(ir::Opcode::Atomic, array.dtype, access.operands(),
                               ir::Attributes::of(ir::AtomicKind::Add)),
                {array.dtype}};
}

} // namespace

void add_atomics(BuiltinTable& table) {
  table.push_back({device_module,
                   "atomic.add",
                   {"ary", "idx", "val"},
                   "Adds `val` to `ary[idx]` in one indivisible step, and returns the old element.",
                   atomic_add});
}

} // namespace ws::builtins
