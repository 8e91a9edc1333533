// Shared, local and constant arrays.

#include "builtins/builtin.h"
#include "support/text.h"
#include "types/argument_type.h"
#include "types/launch_shape.h"

namespace ws::builtins {
namespace {

using Space = ir::Allocation::Space;

Array dynamic_shared_array(ir::Builder& b, ElementType element) {
  static const auto memory =
      std::make_shared<const ir::Allocation>(ir::Allocation{Space::DynamicShared, 16, 0});
  ir::Value* bytes = b.convert(b.emit(ir::Opcode::DynamicSharedBytes, DType::Int32), DType::Int64);
  return {element.dtype,
          true,
          b.address(memory),
          {b.floor_div(bytes, element.bytes())},
          {b.int64(element.bytes())},
          element.composite};
}

Value constant_like(const Context& context, const Arguments& arguments) {
  Array array = context.array(arguments[0], "the argument of const.array_like");
  array.writable = false;
  return array;
}

uint64_t alignment_of(const Context& context, const Arguments& arguments) {
  constexpr int least = 8;
  constexpr int most = 4096;
  if (arguments.size() < 3 || arguments[2].as<None>()) return 1;
  const Int128 bytes = constant_integer(arguments[2]).value_or(0);
  if (bytes < least || bytes > most || (bytes & (bytes - 1)) != 0)
    context.fail(concat("the alignment must be a constant power of 2 from ", least, " to ", most),
                 "Give one, such as alignment=16, or leave it out.");
  return static_cast<uint64_t>(bytes);
}

template <Space space> Value allocate(const Context& context, const Arguments& arguments) {
  constexpr const char* kind = space == Space::Shared ? "shared" : "local";
  constexpr int64_t limit = space == Space::Shared ? max_static_shared_bytes : max_local_bytes;
  const std::vector<Value> shape = elements_of(arguments[0]);
  const uint64_t alignment = alignment_of(context, arguments);
  const auto* opaque = arguments[1].as<Object>();
  if (space == Space::Shared && shape.size() == 1 && opaque && opaque->type->shared_array)
    return opaque->type->shared_array(context, shape[0]);
  const ElementType element = context.element_type(arguments[1]);
  if (shape.size() > max_array_rank)
    context.fail(concat("an array can have at most ", max_array_rank, " axes"), "Merge some axes.");

  ir::Builder& b = context.b;
  if (space == Space::Shared && shape.size() == 1 && constant_integer(shape[0]) == 0)
    return dynamic_shared_array(b, element);
  ir::Value* interleave =
      space == Space::Local ? b.emit(ir::Opcode::LocalInterleave, DType::Int64) : b.int64(1);
  Array array{element.dtype,    true, nullptr, ir::Values(shape.size()), ir::Values(shape.size()),
              element.composite};
  Int128 bytes = element.bytes();
  for (size_t axis = shape.size(); axis-- > 0;) {
    const std::optional<Int128> extent = constant_integer(shape[axis]);
    if (!extent)
      context.fail(concat("the shape of a ", kind, " array must be made of integer constants"),
                   concat("Use literals, global constants, or parameters annotated ws.constexpr; "
                          "blockDim is no constant.",
                          space == Space::Shared
                              ? " For a size that the launch gives, use dynamic shared memory: "
                                "shared.array(0, dtype), and kernel[grid, block, 0, bytes]."
                              : ""));
    if (*extent <= 0)
      context.fail(concat("a ", kind, " array cannot have an extent of ", to_string(*extent)),
                   "Give every axis a length of at least 1.");
    array.extents[axis] = b.int64(*extent);
    array.strides[axis] = b.mul(interleave, bytes);
    bytes = std::min<Int128>(bytes, max_array_size) * *extent;
  }
  if (bytes > limit)
    context.fail(
        concat("this ", kind, " array takes ", to_string(bytes), " bytes; the limit is ", limit),
        "Use a smaller array, or pass one in as an argument.");

  const auto count = static_cast<int64_t>(bytes / element.bytes());
  const ir::Allocation memory{space, element.bytes(), count, false, {}, alignment};
  array.data = b.address(space == Space::Shared && context.static_memory
                             ? context.static_memory(memory)
                             : std::make_shared<const ir::Allocation>(memory));
  return array;
}

/// `cupyx.jit.shared_memory`. A device function could not stand in, since all its callers would get
/// the same array.
Value shared_memory(const Context& context, const Arguments& given) {
  Arguments reordered = given;
  reordered[0] = given[1].as<None>() ? context.python_int(0) : given[1];
  reordered[1] = given[0];
  return allocate<Space::Shared>(context, reordered);
}

} // namespace

void add_cupy_memory(BuiltinTable& table) {
  table.push_back({"cupyx",
                   "shared_memory",
                   {"dtype", "size", "alignment"},
                   "A 1-d shared array. A size of None gives the launch's dynamic shared memory.",
                   shared_memory,
                   Builtin::Form::Optional});
}

void add_memory(BuiltinTable& table) {
  add_intrinsic(table, "shared.array", {"shape", "dtype", "alignment"}, allocate<Space::Shared>,
                "An uninitialised array, of constant shape, that the threads of a block share. A "
                "shape of 0 gives the launch's dynamic shared memory.",
                Builtin::Form::Optional);
  add_intrinsic(table, "local.array", {"shape", "dtype", "alignment"}, allocate<Space::Local>,
                "An uninitialised array, of constant shape, that is private to the thread.",
                Builtin::Form::Optional);
  add_intrinsic(table, "const.array_like", {"ary"}, constant_like,
                "`ary`, read-only. Any captured array is a constant even without this call.");
}

} // namespace ws::builtins
