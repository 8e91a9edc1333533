// Reading plain Python and NumPy objects.
#pragma once

#include "frontend/captured.h"
#include "python/callbacks.h"
#include "python/gil.h"

namespace ws::python {

/// NumPy's classes, imported once and kept for the life of the process.
struct NumPy {
  nb::handle ndarray;
  nb::handle generic;
  nb::handle dtype;
  nb::handle scalar_types; ///< A live view, since `ml_dtypes` adds to them when it is imported.
  std::vector<std::pair<nb::handle, DType>> real_scalars = {};
};

const NumPy& numpy();

/// `str(object)` as UTF-8. A file name's undecodable bytes become escapes.
std::string text_of(nb::handle object);
std::string class_name(nb::handle object);
bool is_instance(nb::handle object, nb::handle type);
bool is_masked_array(nb::handle array);

/// Deletes something that holds Python objects, from any thread; or leaks it, once Python has
/// ended.
template <typename Holder> void delete_with_gil(Holder* holder) {
  if (!nb::is_alive()) return;
  const HeldGil held;
  delete holder;
}

/// A reference that code without Python can hold.
inline std::shared_ptr<void> shared(nb::handle object) {
  return {new nb::object(nb::borrow(object)), delete_with_gil<nb::object>};
}

/// A Python int, if it has at most 120 bits.
std::optional<Int128> to_int128(nb::handle integer);
nb::object to_python(const frontend::Number& number);

/// A Python number, str or None. Anything else is Unusable.
frontend::Captured import_literal(nb::handle object);

/// The dtype that `np.dtype(object)` names, if kernels have it.
std::optional<DType> import_dtype(nb::handle object);
/// The type of a dtype that is no number's, of a named tuple's class or of an enum; or null.
const Composite* import_composite(nb::handle type);
std::optional<ElementType> import_element_type(nb::handle object);
/// What a time, or a member of an enum, is in a kernel.
nb::object number_behind(nb::handle object);
/// "bool, int8, ..., complex128 and ...".
std::string supported_dtypes();

} // namespace ws::python
