// Objects that stand for a kernel's argument without being one, and the switch that types numbers.
#pragma once

#include "python/objects.h"

namespace ws::python {

/// An array that the kernel must not write to.
struct ReadOnly {
  nb::object array;
};

/// From users' classes to the functions that turn their instances into arguments.
nb::handle argument_converters();
/// What the converter of its class or a base makes of `object`, or a null object if there is none.
nb::object convert_argument(nb::handle object);

/// The uint32 data of one of JAX's typed Threefry keys; anything else as it is.
nb::object unwrap_jax_key(nb::handle object);

bool is_x64_enabled();
void set_x64(bool enabled);
/// For the calling thread.
void override_x64(std::optional<bool> enabled);

/// An argument that the kernel is specialised on, by identity: a function, a dtype, a string or
/// the value of a constexpr parameter.
struct Constant {
  nb::object value;
};

} // namespace ws::python
