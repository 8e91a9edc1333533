// Arrays that look at part of another.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// Whether `array[index]` is an array, rather than an element.
bool selects_view(const Array& array, const Value& index);
/// `array[index]`, for integers, slices, None and an ellipsis. One element gives a 0-d array.
Array view_of(const Context& context, const Array& array, const Value& index);

ir::Values row_major_strides(ir::Builder& b, ElementType element, const ir::Values& extents);
/// A read-only one.
Array row_major_array(ir::Builder& b, ElementType element, ir::Value* data,
                      const std::vector<int64_t>& shape);
Array transposed(Array array);

/// The positions that a slice with constant bounds picks.
std::vector<int64_t> positions_in(const Context& context, const Slice& slice, int64_t length);

/// `.real` or `.imag`. That of real numbers is read-only zeros.
Array complex_part(ir::Builder& b, Array array, bool is_imaginary);

} // namespace ws::builtins
