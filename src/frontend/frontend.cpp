#include "frontend/frontend.h"

#include "builtins/composites.h"
#include "builtins/narrow_types.h"
#include "builtins/subscripts.h"
#include "frontend/declarations.h"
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

Value argument_value(const Context& context, const ArgumentType& argument, const Request& request) {
  switch (argument.kind) {
  case ArgumentType::Kind::Scalar: {
    const builtins::Scalar number = scalar_argument(context, argument);
    return argument.composite ? wrap_number(*argument.composite, number) : number;
  }
  case ArgumentType::Kind::Array:
    return array_argument(context, argument, std::bind_front(next_parameter, context));
  case ArgumentType::Kind::Constant:
    return materialize(context, request.constants.at(argument.constant));
  case ArgumentType::Kind::Tuple: {
    builtins::Tuple tuple{{}, argument.composite};
    for (const ArgumentType& element : argument.elements)
      tuple.elements.push_back(argument_value(context, element, request));
    return tuple;
  }
  default: return {};
  }
}

/// Stores the result if it is a number, and names its type.
std::string hand_back(const Context& context, const Value& result, ir::Value* memory) {
  const auto* number = result.as<builtins::Scalar>();
  if (number)
    store_item(context, builtins::Array{number->type.dtype, true, memory, {}, {}},
               builtins::Tuple{}, result);
  context.b.exit(context.b.function().root());
  return number ? std::string(name_of(number->type.dtype)) : describe(result);
}

} // namespace

ir::Module lower_kernel(const SourceFunction& kernel, const Request& request) {
  ir::Module module{std::make_unique<ir::Function>(kernel.tree->name), {}};
  module.kernel->is_for_derivative = request.is_for_derivative;
  Precision precision = precision_for(request.signature, request.x64);
  for (const Declaration& declaration : kernel.declarations)
    precision.wide_weak_floats |= has_strong_float64(declaration.parameters);
  Program program(precision, kernel.fastmath, request.is_for_derivative);
  program.steps = request.steps;
  ir::Builder builder(*module.kernel, ir::Builder::Order::Any);
  builder.location = kernel.tree->location;
  const Context context{builder, program.rules_for(kernel)};
  ir::Value* result_memory =
      request.is_function ? next_parameter(context, ir::Type::pointer()) : nullptr;
  // Python numbers reach a declared function in full, and only then become what it declares.
  const Context receiving{builder, kernel.declarations.empty() ? context.rules : numba_rules()};
  std::vector<Value> arguments;
  arguments.reserve(request.signature.size());
  for (const ArgumentType& argument : request.signature)
    arguments.push_back(argument_value(
        kernel.tree->takes_constant(arguments.size()) ? context : receiving, argument, request));

  if (request.is_function) {
    module.result = hand_back(context, program.call(context, kernel, arguments), result_memory);
  } else {
    apply_declaration(context, kernel, arguments, true);
    FunctionLowering(program, kernel, builder, FunctionLowering::Role::Kernel)
        .run(arguments, nullptr);
  }
  module.first_captured_word = module.kernel->parameters().size();
  if (request.is_function && !request.hidden->empty())
    context.fail("a function that captures a device array cannot be compiled alone",
                 "Pass the array as an argument.");
  for (const ArgumentType& array : *request.hidden) {
    next_parameter(context, ir::Type::pointer());
    for (int word = 0; word < 2 * array.rank; ++word) next_parameter(context, DType::Int64);
  }
  module.callees = program.take_functions();
  return module;
}

} // namespace ws::frontend
