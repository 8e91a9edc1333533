#include "builtins/vectors.h"

#include "builtins/arithmetic.h"
#include "builtins/builtin.h"
#include "support/text.h"

#include <utility>

namespace ws::builtins {
namespace {

constexpr size_t max_length = 4;

size_t columns_of(const Composite& type) {
  const Composite* row = type.fields[0].type.composite;
  return row ? row->fields.size() : 0;
}

DType dtype_of(const Composite& type) {
  const ElementType& first = type.fields[0].type;
  return first.composite ? dtype_of(*first.composite) : first.dtype;
}

const Composite& with_dtype(const Composite& type, DType dtype) {
  return *vector_type(dtype, type.fields.size(), columns_of(type));
}

void list_numbers(const Context& context, const Value& value, Arguments& numbers) {
  if (!value.as<Tuple>())
    return numbers.emplace_back(context.scalar(value, "an element of a vector")), void();
  for (const Value& element : value.as<Tuple>()->elements) list_numbers(context, element, numbers);
}

Arguments numbers_of(const Context& context, const Value& value) {
  Arguments numbers;
  list_numbers(context, value, numbers);
  return numbers;
}

/// The one that the numbers have in common.
Value infer_vector(const Context& context, const Arguments& parts, size_t count, size_t columns) {
  if (count < 1 || count > max_length || columns > max_length)
    context.fail(
        concat("a vector, or a row or a column of a matrix, has 1 to ", max_length, " elements"),
        "Use a tuple, or a local.array.");
  ScalarType type;
  for (const Value& number : numbers_of(context, Tuple{parts}))
    type = context.rules.unify(type, number.as<Scalar>()->type);
  return make_vector(context, *vector_type(type.dtype, count, columns), parts);
}

/// Unlike a number, a vector of floats does not widen by meeting a number, and one of integers only
/// by meeting a float.
DType result_dtype(const Context& context, const Value& left, const Value& right) {
  const auto type_of = [](const Value& operand) {
    return as_vector(operand) ? ScalarType{dtype_of(*as_vector(operand)->named)}
                              : operand.as<Scalar>()->type;
  };
  const ScalarType common = context.rules.unify(type_of(left), type_of(right));
  if (as_vector(left) && as_vector(right)) return common.dtype;
  const DType own = type_of(as_vector(left) ? left : right).dtype;
  return is_float(own) || !is_inexact(common.dtype) ? own : common.dtype;
}

Value apply_in(const Context& context, DType dtype, BinaryOperator op, const Value& x,
               const Value& y) {
  const auto operand = [&](const Value& given) {
    const Scalar& number = context.scalar(given, "an operand of a vector");
    refuse_overflow(context, number, {dtype});
    return context.cast(number, {dtype});
  };
  const Scalar first = operand(x);
  // A whole power needs no logarithm, and takes negative numbers.
  const bool keeps_exponent = op == BinaryOperator::Power && is_integer(y.as<Scalar>()->type.dtype);
  return context.cast(*binary(context, op, first, keeps_exponent ? y : operand(y)).as<Scalar>(),
                      {dtype});
}

} // namespace

const Composite* vector_type(DType dtype, size_t count, size_t columns) {
  const ElementType part =
      columns > 0 ? ElementType{.composite = vector_type(dtype, columns)} : ElementType{dtype};
  Composite type{Composite::Kind::Vector,
                 concat(name_of(dtype), "x", count, columns > 0 ? concat("x", columns) : "")};
  for (const char name : std::string_view("xyzw").substr(0, count))
    type.fields.push_back({{name}, std::exchange(type.bytes, type.bytes + part.bytes()), part});
  return intern(type, "vector " + type.name);
}

const Tuple* as_vector(const Value& value) {
  const auto* tuple = value.as<Tuple>();
  return tuple && tuple->named && tuple->named->kind == Composite::Kind::Vector ? tuple : nullptr;
}

bool is_matrix(const Value& value) {
  return as_vector(value) && columns_of(*as_vector(value)->named) > 0;
}

Value make_vector(const Context& context, const Composite& type, const Arguments& parts) {
  const Arguments numbers = numbers_of(context, Tuple{parts});
  const auto width = static_cast<ptrdiff_t>(std::max<size_t>(columns_of(type), 1));
  if (numbers.size() != type.fields.size() * width)
    context.fail(concat(type.name, " takes ",
                        counted(type.fields.size() * width, "number", "numbers"), ", not ",
                        numbers.size()),
                 "Give numbers or shorter vectors, with that many elements in all.");
  Tuple vector{{}, &type};
  const ElementType& part = type.fields[0].type;
  for (auto first = numbers.begin(); first != numbers.end(); first += width)
    vector.elements.push_back(part.composite
                                  ? make_vector(context, *part.composite, {first, first + width})
                                  : context.cast(*first->as<Scalar>(), {part.dtype}));
  return vector;
}

Value map_vector(const Context& context, const Tuple& vector,
                 const std::function<Value(const Value&)>& apply) {
  Arguments numbers = numbers_of(context, vector);
  for (Value& number : numbers) number = apply(number);
  return make_vector(context, *vector.named, numbers);
}

std::optional<Value> elementwise(const Context& context, BinaryOperator op, const Value& left,
                                 const Value& right) {
  const Tuple* model = as_vector(left) ? as_vector(left) : as_vector(right);
  const auto fits = [&](const Value& operand) {
    const Tuple* vector = as_vector(operand);
    return vector ? &with_dtype(*vector->named, dtype_of(*model->named)) == model->named
                  : operand.as<Scalar>() != nullptr;
  };
  if (!model || !fits(left) || !fits(right)) return std::nullopt;
  const Arguments x = numbers_of(context, left);
  const Arguments y = numbers_of(context, right);
  DType dtype = result_dtype(context, left, right);
  if (op == BinaryOperator::Divide) dtype = context.rules.inexact({dtype}).dtype;
  Arguments results;
  for (size_t at = 0; at < std::max(x.size(), y.size()); ++at)
    results.push_back(apply_in(context, dtype, op, x[at % x.size()], y[at % y.size()]));
  return make_vector(context, with_dtype(*model->named, dtype), results);
}

Value matrix_product(const Context& context, const Tuple& left, const Tuple& right) {
  const size_t inner = is_matrix(left) ? columns_of(*left.named) : left.elements.size();
  if (inner != right.elements.size())
    context.fail(concat("a ", left.named->name, " cannot be multiplied with a ", right.named->name),
                 "The left one needs as many columns as the right one has rows.");
  const DType dtype = result_dtype(context, left, right);
  const Arguments x = numbers_of(context, left);
  const Arguments y = numbers_of(context, right);
  const size_t rows = x.size() / inner;
  const size_t columns = y.size() / inner;
  Arguments sums(rows * columns);
  for (size_t at = 0; at < sums.size(); ++at)
    for (size_t k = 0; k < inner; ++k) {
      const Value term = apply_in(context, dtype, BinaryOperator::Multiply,
                                  x[at / columns * inner + k], y[k * columns + at % columns]);
      sums[at] = k == 0 ? term : apply_in(context, dtype, BinaryOperator::Add, sums[at], term);
    }
  if (is_matrix(left) && is_matrix(right))
    return make_vector(context, *vector_type(dtype, rows, columns), sums);
  return is_matrix(left) || is_matrix(right)
             ? make_vector(context, *vector_type(dtype, sums.size()), sums)
             : sums[0];
}

Value transposed(const Context& context, const Tuple& matrix) {
  const size_t columns = columns_of(*matrix.named);
  if (columns == 0) return matrix;
  Arguments numbers;
  for (size_t column = 0; column < columns; ++column)
    for (const Value& row : matrix.elements) numbers.push_back(row.as<Tuple>()->elements[column]);
  return make_vector(
      context, *vector_type(dtype_of(*matrix.named), columns, matrix.elements.size()), numbers);
}

void add_vectors(BuiltinTable& table) {
  const auto vector = [](const Context& context, const Arguments& parts) {
    return infer_vector(context, parts, numbers_of(context, Tuple{parts}).size(), 0);
  };
  const auto matrix = [](const Context& context, const Arguments& rows) {
    const size_t columns = elements_of(rows[0]).size();
    for (const Value& row : rows)
      if (!row.as<Tuple>() || columns == 0 || elements_of(row).size() != columns)
        context.fail("the rows of a matrix are vectors or tuples of one length",
                     "Write it as in matrix((a, b), (c, d)).");
    return infer_vector(context, rows, rows.size(), columns);
  };
  add_intrinsic(table, "vector", {"x"}, vector,
                "The vector of these numbers, in their common dtype.", Builtin::Form::Variadic);
  add_intrinsic(table, "matrix", {"row"}, matrix,
                "The matrix of these rows, in their common dtype.", Builtin::Form::Variadic);
}

} // namespace ws::builtins
