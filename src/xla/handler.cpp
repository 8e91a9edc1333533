#include "xla/handler.h"

#include "compiler/build_module.h"
#include "loader/variant_cache.h"
#include "runtime/cpu_device.h"
#include "runtime/devices.h"
#include "support/text.h"
#include "xla/interruption.h"

#include <warpsmith/packing.h>
#include <xla/ffi/api/ffi.h>

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>

namespace ws::xla_ffi {
namespace {

namespace ffi = xla::ffi;
using loader::LoadedKernel;
using runtime::DeviceKind;

using Variants = loader::VariantCache<LoadedKernel>;

std::atomic<bool (*)(const Intercepted&)> current_interceptor;

/// They stay for good, since XLA does not say when it has dropped an executable.
Variants& variants_of(std::string_view digest) {
  static std::mutex mutex;
  static auto* const known = new std::map<std::string, Variants>;
  const std::scoped_lock lock(mutex);
  return (*known)[std::string(digest)];
}

template <typename Buffer> Buffer required(ffi::ErrorOr<Buffer> buffer) {
  if (buffer.has_error()) throw std::invalid_argument(std::string(buffer.error().message()));
  return *buffer;
}

void add_words(std::vector<uint64_t>& words, const ffi::AnyBuffer& buffer) {
  const ffi::AnyBuffer::Dimensions extents = buffer.dimensions();
  std::vector<int64_t> strides(extents.size());
  int64_t stride = 1;
  for (size_t axis = extents.size(); axis-- > 0; stride *= extents[axis]) strides[axis] = stride;
  warpsmith::detail::pack_array(words, buffer.untyped_data(), {extents.begin(), extents.end()},
                                strides,
                                static_cast<int64_t>(ffi::ByteWidth(buffer.element_type())));
}

/// The grid travels as the shape of an empty array: (0, x, y, z, 0), or (0, x, y, z, bytes, 0) with
/// dynamic shared memory. Functions that were exported earlier have (x, y, z, 0), over whose
/// x * y * z empty rows XLA's compiler would loop.
LaunchShape shape_of(const ffi::AnyBuffer& carrier, const Dim3& block) {
  const ffi::AnyBuffer::Dimensions shape = carrier.dimensions();
  if (shape.size() < 4 || shape.size() > 6)
    throw std::invalid_argument("the last operand must carry the grid");
  const size_t first = shape.size() == 4 ? 0 : 1;
  return {.grid = {shape[first], shape[first + 1], shape[first + 2]},
          .block = block,
          .dynamic_shared_bytes = shape.size() == 6 ? shape[4] : 0,
          .is_interrupted = is_interrupted};
}

struct Call {
  ffi::RemainingArgs inputs;
  ffi::RemainingRets outputs;
  std::string_view module;
  std::string_view digest;
  ffi::Span<const int64_t> passed_outputs;

  void launch(const runtime::Stream& stream, std::string& printed) const {
    const size_t count = inputs.size() - 1;
    const LoadedKernel& kernel = variants_of(digest).get({&stream.device()}, [&] {
      return compiler::load(loader::read_module(module), stream.device());
    });
    const LaunchShape shape = shape_of(required(inputs.get<ffi::AnyBuffer>(count)), kernel.block());
    if (volume(shape.grid) == 0) return;
    check_grid(shape.grid);
    check_dynamic_shared(shape.dynamic_shared_bytes);
    if (!stream.device().is_gpu()) watch_for_interrupts();

    std::vector<uint64_t> words;
    std::vector<Intercepted::Array> arrays;
    const auto interceptor = current_interceptor.load();
    const auto add = [&](const ffi::AnyBuffer& buffer, bool is_output) {
      const auto first = reinterpret_cast<uintptr_t>(buffer.untyped_data());
      if (interceptor)
        arrays.push_back(
            {words.size(), first, buffer.size_bytes(), ffi::ByteWidth(buffer.element_type()),
             is_output && std::ranges::count(arrays, first, &Intercepted::Array::first) == 0});
      add_words(words, buffer);
    };
    for (size_t at = 0; at < count; ++at) add(required(inputs.get<ffi::AnyBuffer>(at)), false);
    for (const int64_t at : passed_outputs)
      if (at >= 0) add(*required(outputs.get<ffi::AnyBuffer>(at)), true);
    if (!interceptor || !interceptor({digest, shape, words, arrays, stream}))
      kernel.launch(shape, words, stream, printed);
  }

  template <typename FindStream> ffi::Error run(const FindStream& find_stream) const {
    std::string printed;
    ffi::Error result = ffi::Error::Success();
    try {
      launch(find_stream(), printed);
    } catch (const loader::KernelFault& fault) {
      result = ffi::Error::InvalidArgument(concat(fault.exception_name(), ": ", fault.what()));
    } catch (const Interrupted&) {
      result = ffi::Error(ffi::ErrorCode::kCancelled, "the kernel was interrupted");
    } catch (const std::exception& error) {
      result = ffi::Error::Internal(error.what());
    }
    if (!printed.empty())
      std::fwrite(printed.data(), 1, printed.size(), stdout), std::fflush(stdout);
    return result;
  }
};

template <typename Binding> auto with_operands(Binding binding) {
  return std::move(binding)
      .RemainingArgs()
      .RemainingRets()
      .template Attr<std::string_view>("module")
      .template Attr<std::string_view>("digest")
      .template Attr<ffi::Span<const int64_t>>("passed_outputs");
}

XLA_FFI_Error* on_cpu(XLA_FFI_CallFrame* frame) {
  const auto run = [](auto... operands) {
    return Call{operands...}.run([] { return runtime::Stream(runtime::cpu_device()); });
  };
  static const auto* const handler = with_operands(ffi::Ffi::Bind()).To(run).release();
  return handler->Call(frame);
}

template <DeviceKind kind> XLA_FFI_Error* on_gpu(XLA_FFI_CallFrame* frame) {
  const auto run = [](void* stream, int32_t index, auto... operands) {
    return Call{operands...}.run([&] {
      return runtime::Stream(runtime::find_device(kind, index),
                             reinterpret_cast<uintptr_t>(stream));
    });
  };
  static const auto* const handler =
      with_operands(ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::DeviceOrdinal>())
          .To(run)
          .release();
  return handler->Call(frame);
}

} // namespace

void intercept_with(bool (*interceptor)(const Intercepted&)) { current_interceptor = interceptor; }

void* handler(DeviceKind kind) {
  const std::array handlers{on_cpu, on_gpu<DeviceKind::Cuda>, on_gpu<DeviceKind::Hip>};
  return reinterpret_cast<void*>(handlers.at(static_cast<size_t>(kind)));
}

} // namespace ws::xla_ffi
