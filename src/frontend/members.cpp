// Attributes, and the methods that are written in Python: a named tuple's own, and some of arrays'.

#include "builtins/attributes.h"
#include "builtins/vectors.h"
#include "frontend/function_lowering.h"
#include "frontend/nearest_name.h"
#include "support/text.h"

namespace ws::frontend {
namespace {

using builtins::Array;
using builtins::Tuple;

std::vector<std::string> attribute_names(const Value& owner) {
  if (const auto* names = owner.as_host<Namespace>()) return names->names();
  if (owner.as<Array>())
    return {"shape", "strides", "size",  "ndim",      "dtype", "itemsize", "nbytes",
            "flat",  "reshape", "ravel", "transpose", "fill",  "argmax",   "argmin"};
  std::vector<std::string> fields;
  if (const auto* tuple = owner.as<Tuple>(); tuple && tuple->named)
    for (const Field& field : tuple->named->fields) fields.push_back(field.name);
  return fields;
}

} // namespace

Value FunctionLowering::read_attribute(const Value& owner, const std::string& name) {
  if (std::optional<Value> found = find_attribute(context_, owner, name)) return *found;
  if (const auto* names = owner.as_host<Namespace>())
    if (const std::optional<Captured> captured = names->lookup(name))
      return materialize(context_, *captured);
  if (const std::optional<Member> member = find_member(owner, name)) {
    Value value = materialize(context_, member->value);
    if (member->kind == Member::Kind::Constant) return value;
    if (member->kind == Member::Kind::Property) return call_device_function(value, {owner}, {});
    const auto* tuple = member->kind == Member::Kind::ClassMethod ? owner.as<Tuple>() : nullptr;
    return builtins::BoundMethod{{value, tuple ? builtins::Static{tuple->named} : owner}};
  }
  const std::string suggestion = suggest_name(name, attribute_names(owner));
  if (owner.as<Array>())
    context_.fail(
        concat("arrays in kernels have no attribute '", name, "'"),
        suggestion +
            "They have shape, size, ndim, dtype, T, view and what else the language page lists.");
  context_.fail(concat(describe(owner), " has no attribute '", name, "' in kernels"),
                suggestion + "Check its spelling against the reference page of the manual.");
}

std::optional<Member> FunctionLowering::find_member(const Value& owner,
                                                    const std::string& name) const {
  if (owner.as<Array>()) return source_.names->member(nullptr, name);
  if (const auto* type = owner.as_static<const Composite*>()) {
    std::optional<Member> member = source_.names->member(*type, name);
    if (member && member->kind == Member::Kind::Method) member->kind = Member::Kind::Constant;
    return member && member->kind != Member::Kind::Property ? member : std::nullopt;
  }
  const auto* tuple = owner.as<Tuple>();
  return tuple && tuple->named ? source_.names->member(tuple->named, name) : std::nullopt;
}

std::optional<Value> FunctionLowering::call_method(const std::string& name,
                                                   const std::vector<Value>& arguments) {
  const std::optional<Member> member =
      arguments[0].as<Tuple>() ? find_member(arguments[0], name) : std::nullopt;
  if (!member) return std::nullopt;
  const Location here = b_.location;
  Value result = context_.call(materialize(context_, member->value), arguments);
  b_.location = here;
  return result;
}

Value FunctionLowering::as_iterable(const Value& value) const {
  Value present = bytes_as_array(b_, context_.present(value));
  if (present.as<Tuple>() && find_member(present, "__iter__"))
    context_.fail(
        concat("a kernel cannot follow the __iter__ of ", present.as<Tuple>()->named->name),
        "Name its fields instead.");
  return present;
}

Value FunctionLowering::multiply_matrices(const std::vector<Value>& operands) {
  if (as_vector(operands[0]) && as_vector(operands[1]))
    return matrix_product(context_, *as_vector(operands[0]), *as_vector(operands[1]));
  std::optional<Value> product = call_method("__matmul__", operands);
  if (!product) product = call_method("__rmatmul__", {operands[1], operands[0]});
  if (!product)
    context_.fail("the operator @ is not supported in kernels, but for vectors, matrices and a "
                  "class that defines it",
                  "Use np.dot for two 1-d arrays, or write the sum of products as a loop.");
  return *product;
}

} // namespace ws::frontend
