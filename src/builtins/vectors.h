// Small vectors and matrices: tuples of numbers of one dtype, and tuples of such rows.
#pragma once

#include "builtins/context.h"
#include "types/operators.h"

namespace ws::builtins {

/// Of 1 to 4 numbers; or, given `columns`, of that many rows of such.
const Composite* vector_type(DType dtype, size_t count, size_t columns = 0);

/// Null unless it is a vector or a matrix.
const Tuple* as_vector(const Value& value);
bool is_matrix(const Value& value);

/// From numbers and tuples of them, in row-major order.
Value make_vector(const Context& context, const Composite& type, const Arguments& parts);

/// `apply` on each element. The result has the operand's type.
Value map_vector(const Context& context, const Tuple& vector,
                 const std::function<Value(const Value&)>& apply);
/// Nothing unless one operand is a vector or a matrix, and the other a number or one of that shape.
std::optional<Value> elementwise(const Context& context, BinaryOperator op, const Value& left,
                                 const Value& right);
/// `left @ right`, of vectors and matrices.
Value matrix_product(const Context& context, const Tuple& left, const Tuple& right);
Value transposed(const Context& context, const Tuple& matrix);

} // namespace ws::builtins
