// Arrays that look at part of another.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// Whether `array[index]` is an array, rather than an element.
bool selects_view(const Array& array, const Value& index);
/// `array[index]`, for integers and slices that leave at least one axis.
Array view_of(const Context& context, const Array& array, const Value& index);

/// The positions that a slice with constant bounds picks.
std::vector<int64_t> positions_in(const Context& context, const Slice& slice, int64_t length);

/// `.real` or `.imag` of a complex array.
Array complex_part(ir::Builder& b, Array array, bool is_imaginary);

} // namespace ws::builtins
