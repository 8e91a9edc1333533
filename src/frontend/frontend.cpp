#include "frontend/frontend.h"

#include "builtins/narrow_types.h"
#include "builtins/subscripts.h"
#include "frontend/function_lowering.h"

namespace ws::frontend {
namespace {

ir::Value* next_parameter(const Context& context, ir::Type type) {
  ir::Function& kernel = context.b.function();
  return kernel.add_parameter(kernel.root().body(), type);
}

builtins::Scalar scalar_argument(const Context& context, const ArgumentType& argument) {
  const ScalarType type =
      argument.weak ? context.rules.python_number(argument.dtype) : ScalarType{argument.dtype};
  if (argument.is_in_memory) {
    const builtins::Array cell{
        argument.dtype, false, next_parameter(context, ir::Type::pointer()), {}, {}};
    return context.cast(*load_item(context, cell, builtins::Tuple{}).as<builtins::Scalar>(), type);
  }
  if (is_narrow(type.dtype))
    return builtins::decode_narrow(context.b, next_parameter(context, DType::UInt8), type.dtype);
  const DType part = component_of(type.dtype);
  return {next_parameter(context, part), type, false,
          is_complex(type.dtype) ? next_parameter(context, part) : nullptr};
}

builtins::Array array_argument(const Context& context, const ArgumentType& argument) {
  builtins::Array array{
      argument.dtype, argument.writable, next_parameter(context, ir::Type::pointer()), {}, {}};
  for (int axis = 0; axis < argument.rank; ++axis)
    array.extents.push_back(
        context.b.assume(next_parameter(context, DType::Int64), 0, max_array_size));
  for (int axis = 0; axis < argument.rank; ++axis) {
    ir::Value* stride = next_parameter(context, DType::Int64);
    array.strides.push_back(argument.has_unit_stride(axis) ? context.b.int64(size_of(array.dtype))
                                                           : stride);
  }
  return array;
}

std::vector<Value> kernel_arguments(const Context& context, const Signature& signature) {
  std::vector<Value> values;
  for (const ArgumentType& argument : signature) {
    switch (argument.kind) {
    case ArgumentType::Kind::None: values.emplace_back(); break;
    case ArgumentType::Kind::Scalar: values.emplace_back(scalar_argument(context, argument)); break;
    case ArgumentType::Kind::Array: values.emplace_back(array_argument(context, argument)); break;
    case ArgumentType::Kind::Tuple:
      values.emplace_back(builtins::Tuple{kernel_arguments(context, argument.elements)});
      break;
    }
  }
  return values;
}

} // namespace

ir::Module lower_kernel(const SourceFunction& kernel, const Signature& signature, bool x64) {
  ir::Module module{std::make_unique<ir::Function>(kernel.tree->name), {}};
  Program program(module, precision_for(signature, x64), kernel.fastmath);
  ir::Builder builder(*module.kernel, ir::Builder::Order::Any);
  builder.location = kernel.tree->location;
  const std::vector<Value> arguments =
      kernel_arguments({builder, program.rules_for(kernel)}, signature);
  FunctionLowering(program, kernel, builder, FunctionLowering::Role::Kernel).run(arguments);
  return module;
}

} // namespace ws::frontend
