#include "python/bind_types.h"

#include "builtins/vectors.h"
#include "python/arguments.h"
#include "support/text.h"
#include "types/abstract_value.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

DType known_dtype(const std::string& name) {
  if (const std::optional<DType> dtype = find_dtype(name)) return *dtype;
  throw nb::type_error(concat("the dtype ", name, " has no abstract value; those are for ",
                              supported_dtypes(), ", in native byte order")
                           .c_str());
}

AbstractValue abstract_value(nb::handle value) {
  const bool x64 = is_x64_enabled();
  if (is_masked_array(value))
    throw nb::value_error("a masked array has no abstract value; use .filled() instead");
  // Any NumPy value has one, even if no kernel could take it, such as one that is not aligned.
  if (is_instance(value, numpy().ndarray) || is_instance(value, numpy().generic)) {
    // JAX knows np.uint64, but not this twin of it.
    const std::string name =
        class_name(value) == "ulonglong" ? "ulonglong" : text_of(value.attr("dtype"));
    return abstract_value_of({.dtype = known_dtype(name)},
                             nb::cast<std::vector<int64_t>>(value.attr("shape")), x64);
  }
  const std::vector<std::string> parameters{"x"};
  PackedArguments packed(nb::make_tuple(value), parameters, Dialect::Jax, nullptr);
  const ArgumentType& type = packed.signature()[0];
  if (!packed.can_launch() ||
      (type.kind != ArgumentType::Kind::Scalar && type.kind != ArgumentType::Kind::Array) ||
      (type.composite && type.composite->kind != Composite::Kind::IntEnum))
    throw nb::type_error(
        concat("a value of type ", class_name(value), " has no abstract value").c_str());
  const std::span<const uint64_t> extents = packed.words().subspan(1, type.rank);
  return abstract_value_of(type, std::vector<int64_t>(extents.begin(), extents.end()), x64);
}

/// A name, an offset, a dtype and a shape.
using FieldDescription = std::tuple<std::string, int64_t, nb::object, std::vector<int64_t>>;

const Composite* make_composite(Composite::Kind kind, const std::string& name,
                                const std::string& identity, int64_t bytes,
                                const std::vector<FieldDescription>& fields) {
  Composite type{kind, name, bytes};
  for (const auto& [field, offset, dtype, shape] : fields) {
    const std::optional<ElementType> element = import_element_type(dtype);
    if (!element) return nullptr;
    type.fields.push_back({field, offset, *element, shape});
  }
  return intern(type, identity);
}

ElementType known_element(nb::handle dtype) {
  if (const std::optional<ElementType> element = import_element_type(dtype)) return *element;
  throw nb::type_error(concat("a signature has the dtype ", text_of(dtype), "; kernels take ",
                              supported_dtypes(),
                              ", times, and records of these, in native byte order")
                           .c_str());
}

ArgumentType array_type(nb::handle dtype, int rank, char order, bool writable) {
  if (rank < 0 || rank > max_array_rank)
    throw nb::value_error(
        concat("an array has ", rank, " axes; the limit is ", max_array_rank).c_str());
  const ElementType element = known_element(dtype);
  const Layout layout = rank == 0 || order == 'C' || (order == 'F' && rank == 1) ? Layout::RowMajor
                        : order == 'F' ? Layout::ColumnMajor
                                       : Layout::Strided;
  return {.kind = ArgumentType::Kind::Array,
          .dtype = element.dtype,
          .rank = static_cast<uint8_t>(rank),
          .layout = layout,
          .writable = writable,
          .composite = element.composite};
}

ArgumentType scalar_type(nb::handle dtype, bool is_weak, bool is_in_memory) {
  const auto [number, composite] = known_element(dtype);
  if (composite && !composite->is_time())
    return array_type(dtype, 0, 'C', composite->kind == Composite::Kind::Record);
  return {.kind = ArgumentType::Kind::Scalar,
          .dtype = composite ? DType::Int64 : number,
          .weak = is_weak,
          .is_in_memory = is_in_memory,
          .composite = composite};
}

void bind_argument_types(nb::module_& module) {
  nb::class_<ArgumentType>(module, "ArgumentType")
      .def_static("scalar", scalar_type, nb::arg(), nb::arg("is_weak") = false,
                  nb::arg("is_in_memory") = false)
      .def_static("array", array_type)
      .def_prop_ro("kind",
                   [](const ArgumentType& type) {
                     return std::array{"none", "scalar", "array", "tuple", "constant"}.at(
                         static_cast<size_t>(type.kind));
                   })
      .def_prop_ro("dtype", [](const ArgumentType& type) { return name_of(type.dtype); })
      .def_prop_ro(
          "composite", [](const ArgumentType& type) { return type.composite; },
          nb::rv_policy::reference)
      .def_ro("rank", &ArgumentType::rank)
      .def_ro("elements", &ArgumentType::elements, nb::rv_policy::copy);
  module.def(
      "type_of",
      [](nb::handle value) {
        const std::vector<std::string> parameters{"x"};
        const PackedArguments packed(nb::make_tuple(value), parameters, Dialect::Numba, nullptr);
        return std::pair(packed.signature()[0], packed.orders());
      },
      nb::arg().none());
}

void bind_composites(nb::module_& module) {
  using enum Composite::Kind;
  nb::enum_<Composite::Kind>(module, "CompositeKind")
      .value("record", Record)
      .value("tuple", Tuple)
      .value("date", Date)
      .value("duration", Duration)
      .value("text", Text)
      .value("bytes", Bytes)
      .value("enum", Enum)
      .value("int_enum", IntEnum);
  nb::class_<Composite>(module, "Composite")
      .def_ro("name", &Composite::name)
      .def_ro("bytes", &Composite::bytes);
  module.def("composite", make_composite, nb::rv_policy::reference);
  module.def(
      "vector_type",
      [](const std::string& dtype, size_t count, size_t columns) {
        return builtins::vector_type(known_dtype(dtype), count, columns);
      },
      nb::rv_policy::reference);
  module.def("time_type", time_type, nb::rv_policy::reference);
}

} // namespace

void bind_types(nb::module_& module) {
  module.def("set_x64", set_x64);
  module.def("override_x64", override_x64, nb::arg().none());
  module.def(
      "abstract_value",
      [](nb::handle value) {
        const auto [shape, type] = abstract_value(value);
        return nb::make_tuple(shape, name_of(type.dtype), type.is_weak());
      },
      nb::arg().none());
  module.def("result_type", [](const std::vector<std::pair<std::string, bool>>& operands) {
    std::vector<ScalarType> types;
    types.reserve(operands.size());
    for (const auto& [name, is_weak] : operands)
      types.push_back({known_dtype(name), is_weak ? Strength::Weak : Strength::Strong});
    const ScalarType type = result_type(types, is_x64_enabled());
    return std::pair(name_of(type.dtype), type.is_weak());
  });

  module.attr("argument_converters") = argument_converters();
  module.def("unwrap_jax_key", unwrap_jax_key, nb::arg().none());
  bind_argument_types(module);
  bind_composites(module);
  nb::class_<Constant>(module, "Constant").def(nb::init<nb::object>(), nb::arg().none());
  nb::class_<ReadOnly>(module, "ReadOnly").def(nb::init<nb::object>());
}

} // namespace ws::python
