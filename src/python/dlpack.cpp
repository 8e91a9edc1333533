#include "python/dlpack.h"

#include "python/library_streams.h"
#include "runtime/devices.h"
#include "support/text.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <algorithm>

namespace ws::python {
namespace {

using nb::dlpack::dltensor;
using nb::dlpack::dtype_code;
using runtime::DeviceKind;

struct Managed {
  static constexpr const char* capsule_name = "dltensor";

  dltensor tensor;
  void* context = nullptr;
  void (*deleter)(Managed*) = nullptr;
};

struct ManagedVersioned {
  static constexpr const char* capsule_name = "dltensor_versioned";
  static constexpr uint64_t read_only = 1;

  uint32_t major = 1;
  uint32_t minor = 0;
  void* context = nullptr;
  void (*deleter)(ManagedVersioned*) = nullptr;
  uint64_t flags = 0;
  dltensor tensor;
};

enum DeviceType : uint8_t {
  Cpu = 1,
  Cuda = 2,
  CudaHost = 3,
  Rocm = 10,
  RocmHost = 11,
  CudaManaged = 13
};

/// With no lanes, if DLPack has no way to say it. It would pack what is narrower than a byte.
nb::dlpack::dtype dlpack_dtype(DType dtype) {
  constexpr auto own_codes = std::to_array<std::pair<DType, dtype_code>>({
      {DType::BFloat16, dtype_code::Bfloat},
      {DType::Float8E3M4, dtype_code::Float8_E3M4},
      {DType::Float8E4M3, dtype_code::Float8_E4M3},
      {DType::Float8E4M3Fn, dtype_code::Float8_E4M3FN},
      {DType::Float8E4M3Fnuz, dtype_code::Float8_E4M3FNUZ},
      {DType::Float8E4M3B11Fnuz, dtype_code::Float8_E4M3B11FNUZ},
      {DType::Float8E5M2, dtype_code::Float8_E5M2},
      {DType::Float8E5M2Fnuz, dtype_code::Float8_E5M2FNUZ},
      {DType::Float8E8M0Fnu, dtype_code::Float8_E8M0FNU},
  });
  constexpr std::array codes_by_kind{dtype_code::Bool, dtype_code::Int, dtype_code::UInt,
                                     dtype_code::Float, dtype_code::Complex};
  const auto with_code = [&](dtype_code code) {
    return nb::dlpack::dtype{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)),
                             1};
  };
  for (const auto& [special, code] : own_codes)
    if (dtype == special) return with_code(code);
  return is_narrow(dtype) ? nb::dlpack::dtype{}
                          : with_code(codes_by_kind.at(static_cast<size_t>(info(dtype).kind)));
}

/// Null for host memory.
runtime::Device* device_of(int type, int index) {
  if (type == Cpu || type == CudaHost || type == RocmHost) return nullptr;
  if (type == Cuda || type == CudaManaged) return &find_device(DeviceKind::Cuda, index);
  if (type == Rocm) return &find_device(DeviceKind::Hip, index);
  throw nb::type_error(concat("its DLPack device type, ", type, ", is not supported").c_str());
}

/// The module, if it has been imported and `object` is of its class `type`.
nb::handle library_of(nb::handle object, const char* module, const char* type) {
  const nb::handle found = imported(module);
  return found && is_instance(object, nb::getattr(found, type, nb::none().type())) ? found
                                                                                   : nb::handle();
}

/// The capsule is left unconsumed, so that dropping it calls the producer's deleter.
const dltensor& open_capsule(ForeignArray& array) {
  PyObject* capsule = array.owner.ptr();
  if (PyCapsule_IsValid(capsule, Managed::capsule_name) != 0)
    return static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule_name))->tensor;
  const auto* managed =
      static_cast<ManagedVersioned*>(PyCapsule_GetPointer(capsule, ManagedVersioned::capsule_name));
  if (!managed) throw nb::python_error();
  if (managed->major != 1) throw nb::type_error("its DLPack version is not 1");
  array.writable = (managed->flags & ManagedVersioned::read_only) == 0;
  return managed->tensor;
}

/// Fills in the rest of `array` from its capsule, and returns its device.
runtime::Device* read_capsule(ForeignArray& array, nb::handle object) {
  const dltensor& tensor = open_capsule(array);
  const auto* known = std::ranges::find(
      dtype_table, tensor.dtype, [](const DTypeInfo& entry) { return dlpack_dtype(entry.dtype); });
  if (known == dtype_table.end())
    throw nb::type_error(concat("its dtype is ",
                                text_of(nb::getattr(object, "dtype", nb::str("unknown"))),
                                "; kernels take ", supported_dtypes())
                             .c_str());
  array.dtype = known->dtype;
  array.data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  array.extents.assign(tensor.shape, tensor.shape + tensor.ndim);
  array.strides.resize(tensor.ndim);
  int64_t dense = 1;
  for (int axis = tensor.ndim; axis-- > 0; dense *= tensor.shape[axis])
    array.strides[axis] = (tensor.strides ? tensor.strides[axis] : dense) * size_of(array.dtype);
  return device_of(tensor.device.device_type, tensor.device.device_id);
}

/// Not by `__dlpack__`, which is slow and refuses a tensor that requires a gradient.
ForeignArray import_tensor(nb::handle torch, nb::handle tensor) {
  if (tensor.attr("is_conj")().is(nb::bool_(true)) || tensor.attr("is_neg")().is(nb::bool_(true)))
    throw nb::type_error("it is a lazy conjugate or negation; call .resolve_conj().resolve_neg()");
  ForeignArray array{torch.attr("utils").attr("dlpack").attr("to_dlpack")(tensor)};
  array.is_tensor = true;
  if (runtime::Device* device = read_capsule(array, tensor)) {
    array.stream = current_torch_stream(torch, *device);
    array.is_current_stream = true;
  }
  return array;
}

nb::object ask_for_capsule(nb::handle object, const nb::object& stream) {
  using namespace nb::literals;
  const nb::object produce = object.attr("__dlpack__");
  try {
    return produce("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0), "copy"_a = false);
  } catch (const nb::python_error& error) {
    // Older producers know only the stream.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return produce("stream"_a = stream);
}

template <typename Wrapper>
nb::object make_capsule(ForeignArray array, const runtime::Device& device) {
  struct Export {
    Wrapper wrapper;
    ForeignArray array;
  };
  for (size_t axis = 0; axis < array.strides.size(); ++axis) {
    if (array.strides[axis] % size_of(array.dtype) != 0 && array.extents[axis] > 1)
      throw nb::buffer_error("DLPack needs strides that are whole elements");
    array.strides[axis] /= size_of(array.dtype);
  }
  auto* held = new Export{{}, std::move(array)};
  Wrapper& wrapper = held->wrapper;
  const auto [type, index] = dlpack_device(device);
  wrapper.tensor = {held->array.data,
                    {type, index},
                    static_cast<int32_t>(held->array.extents.size()),
                    dlpack_dtype(held->array.dtype),
                    held->array.extents.data(),
                    held->array.strides.data()};
  if constexpr (std::is_same_v<Wrapper, ManagedVersioned>)
    wrapper.flags = held->array.writable ? 0 : Wrapper::read_only;
  wrapper.context = held;
  wrapper.deleter = [](Wrapper* self) { delete_with_gil(static_cast<Export*>(self->context)); };

  return nb::steal(PyCapsule_New(&wrapper, Wrapper::capsule_name, [](PyObject* capsule) {
    // A consumer renames it, and then calls the deleter itself.
    if (PyCapsule_IsValid(capsule, Wrapper::capsule_name) == 0) return;
    auto* unused = static_cast<Wrapper*>(PyCapsule_GetPointer(capsule, Wrapper::capsule_name));
    unused->deleter(unused);
  }));
}

} // namespace

bool has_dlpack(nb::handle object) { return nb::hasattr(object.type(), "__dlpack__"); }

ForeignArray import_dlpack(nb::handle object, const runtime::Stream* stream) {
  if (const nb::handle torch = library_of(object, "torch", "Tensor"))
    return import_tensor(torch, object);

  const auto [type, index] = nb::cast<std::pair<int, int>>(object.attr("__dlpack_device__")());
  ForeignArray array;
  nb::object request = nb::none();
  if (runtime::Device* device = device_of(type, index)) {
    if (const nb::handle cupy = library_of(object, "cupy", "ndarray")) {
      array.stream = current_cupy_stream(cupy, *device);
      array.is_current_stream = true;
    } else {
      array.stream = stream && &stream->device() == device ? *stream : runtime::Stream(*device);
    }
    request = nb::int_(array.stream->protocol_handle());
  }
  array.owner = ask_for_capsule(object, request);
  read_capsule(array, object);
  // JAX's arrays are immutable, whatever their capsules say.
  if (text_of(object.type().attr("__module__")).starts_with("jaxlib")) array.writable = false;
  return array;
}

nb::object export_dlpack(ForeignArray array, const runtime::Device& device, bool is_versioned) {
  if (dlpack_dtype(array.dtype).lanes == 0) throw nb::buffer_error("DLPack has no such dtype");
  if (is_versioned) return make_capsule<ManagedVersioned>(std::move(array), device);
  if (!array.writable)
    throw nb::buffer_error("a read-only array needs DLPack 1.0, which can say so");
  return make_capsule<Managed>(std::move(array), device);
}

std::pair<int, int> dlpack_device(const runtime::Device& device) {
  const runtime::DeviceProperties& properties = device.properties();
  return {std::array{Cpu, Cuda, Rocm}.at(static_cast<size_t>(properties.kind)), properties.index};
}

} // namespace ws::python
