#include "python/numpy_objects.h"

#include <algorithm>
#include <cstring>

namespace ws::python {
namespace {

struct DTypeObject {
  PyObject head;
  PyTypeObject* scalar_type;
  char kind;
  char code;
  char byte_order;
  char flags;
  int number;
};

struct ArrayObject {
  PyObject head;
  void* data;
  int rank;
  const int64_t* extents;
  const int64_t* strides;
  PyObject* base;
  const DTypeObject* dtype;
  uint32_t flags;
};

constexpr uint32_t writable_flag = 0x400;
constexpr uint32_t warns_on_write_flag = 1U << 31;

std::optional<DType> dtype_numbered(int number) {
  using enum DType;
  constexpr std::array real{Bool,  Int8,   UInt8, Int16,  UInt16,  Int32,  UInt32,
                            Int64, UInt64, Int64, UInt64, Float32, Float64};
  if (number >= 0 && number < std::ssize(real)) return real.at(number);
  if (number == 14 || number == 15) return number == 14 ? Complex64 : Complex128;
  return number == 23 ? std::optional(Float16) : std::nullopt;
}

} // namespace

std::optional<PlainArray> as_plain_array(nb::handle object) {
  if (!object.type().is(numpy().ndarray)) return std::nullopt;
  const auto& array = *reinterpret_cast<const ArrayObject*>(object.ptr());
  const std::optional<DType> dtype = dtype_numbered(array.dtype->number);
  if (!dtype || array.dtype->byte_order == '>') return std::nullopt;
  const std::span extents(array.extents, array.rank);
  const bool is_dense_vector = array.rank == 1 && array.strides[0] == size_of(*dtype);
  if (!is_dense_vector && std::ranges::any_of(extents, [](int64_t extent) { return extent <= 1; }))
    return std::nullopt;
  return PlainArray{array.data, *dtype, extents, std::span(array.strides, array.rank),
                    (array.flags & (writable_flag | warns_on_write_flag)) == writable_flag};
}

std::optional<std::pair<DType, uint64_t>> as_plain_scalar(nb::handle object) {
  for (const auto& [type, dtype] : numpy().real_scalars) {
    if (!object.type().is(type)) continue;
    uint64_t bits = 0;
    std::memcpy(&bits, object.ptr() + 1, size_of(dtype));
    return std::pair(dtype, bits);
  }
  return std::nullopt;
}

} // namespace ws::python
