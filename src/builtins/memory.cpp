// Shared and local arrays.

#include "builtins/builtin.h"
#include "types/argument_type.h"
#include "types/launch_shape.h"
#include "types/text.h"

namespace ws::builtins {
namespace {

using Space = ir::Allocation::Space;

DType element_dtype(const Context& context, const Value& value) {
  if (const auto* dtype = value.as_static<DType>()) return *dtype;
  if (const auto* name = value.as_static<std::string>())
    if (const std::optional<DType> dtype = find_dtype(*name)) return *dtype;
  if (const auto* builtin = value.as_static<const Builtin*>()) {
    if ((*builtin)->name == "bool") return DType::Bool;
    if ((*builtin)->name == "int") return DType::Int64;
    if ((*builtin)->name == "float") return DType::Float64;
  }
  context.fail(concat("the element type must be a dtype, not ", describe(value)),
               "Use a NumPy type such as np.float32.");
}

template <Space space> Value allocate(const Context& context, const Arguments& arguments) {
  constexpr const char* kind = space == Space::Shared ? "shared" : "local";
  constexpr int64_t limit = space == Space::Shared ? max_static_shared_bytes : max_local_bytes;
  const std::vector<Value> shape = elements_of(arguments[0]);
  const DType dtype = element_dtype(context, arguments[1]);
  if (shape.size() > max_array_rank)
    context.fail(concat("an array can have at most ", max_array_rank, " axes"), "Merge some axes.");

  ir::Builder& b = context.b;
  ir::Value* interleave =
      space == Space::Local ? b.emit(ir::Opcode::LocalInterleave, DType::Int64) : b.int64(1);
  Array array{dtype, true, nullptr, ir::Values(shape.size()), ir::Values(shape.size())};
  Int128 bytes = size_of(dtype);
  for (size_t axis = shape.size(); axis-- > 0;) {
    const std::optional<Int128> extent = constant_integer(shape[axis]);
    if (!extent)
      context.fail(concat("the shape of a ", kind, " array must be made of integer constants"),
                   "Use literals or global constants; blockDim and arguments are not constants.");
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

  const auto count = static_cast<int64_t>(bytes / size_of(dtype));
  array.data =
      b.address(std::make_shared<ir::Allocation>(ir::Allocation{space, size_of(dtype), count}));
  return array;
}

} // namespace

void add_memory(BuiltinTable& table) {
  table.push_back({device_module,
                   "shared.array",
                   {"shape", "dtype"},
                   "An uninitialised array, of constant shape, that the threads of a block share.",
                   allocate<Space::Shared>});
  table.push_back({device_module,
                   "local.array",
                   {"shape", "dtype"},
                   "An uninitialised array, of constant shape, that is private to the thread.",
                   allocate<Space::Local>});
}

} // namespace ws::builtins
