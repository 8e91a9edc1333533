#include "python/placement.h"

#include "python/in_flight.h"
#include "python/library_streams.h"
#include "runtime/cpu_device.h"
#include "runtime/devices.h"
#include "runtime/gpu/gpu_device.h"
#include "support/text.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace ws::python {
namespace {

using runtime::Buffer;
using runtime::Device;
using runtime::Stream;

[[noreturn]] void refuse_mixed(const ArrayArgument& first, const ArrayArgument& second) {
  const auto where = [](const ArrayArgument& array) {
    return concat("'", *array.parameter, "' is ",
                  array.device ? "on " + array.device->label() : "on the host");
  };
  throw std::invalid_argument(concat("the arrays of a launch must be on one device, but ",
                                     where(first), " and ", where(second),
                                     ". Move one with to_device()"));
}

/// The GPU's view of a host array, if it is in mapped or managed memory.
Buffer* mapping_of(const ArrayArgument& array) {
  return Buffer::containing(array.bytes.first, array.bytes.size());
}

Buffer* mapping_on(const Device& gpu, const ArrayArgument& array) {
  Buffer* buffer = mapping_of(array);
  return buffer && &buffer->device() == &gpu ? buffer : nullptr;
}

Device& choose_device(const std::vector<ArrayArgument>& arrays, const std::optional<Stream>& given,
                      bool copies_host_arrays) {
  const ArrayArgument* located = nullptr;
  for (const ArrayArgument& array : arrays) {
    if (array.device && located && array.device != located->device) refuse_mixed(*located, array);
    if (array.device && !located) located = &array;
  }
  if (copies_host_arrays || (arrays.empty() && !given)) {
    Device& current = runtime::current_device();
    if (located && runtime::is_on_cpu_for_want_of_better()) return *located->device;
    if (located && located->device != &current)
      throw std::invalid_argument(concat("cuda.jit runs on the current device, ", current.label(),
                                         ", but '", *located->parameter, "' is on ",
                                         located->device->label(),
                                         ". Call select_device(), or move it with to_device()"));
    return current;
  }
  if (arrays.empty() && given) return given->device();
  if (located && !located->device->is_gpu()) return *located->device;

  Device* chosen = located ? located->device : nullptr;
  for (const ArrayArgument& array : arrays) {
    if (array.device) continue;
    const Buffer* mapping = mapping_of(array);
    if (mapping && (!chosen || chosen == &mapping->device())) chosen = &mapping->device();
    else if (located) refuse_mixed(*located, array);
    else return runtime::cpu_device();
  }
  return *chosen;
}

/// Returns whether the array has to be kept alive until the launch is done.
bool prepare(const ArrayArgument& array, uint64_t& address, const Stream& stream,
             bool is_stream_given, runtime::Staging& staging) {
  require_gpu_alignment(array);
  Buffer* buffer = array.buffer;
  if (!array.device) {
    buffer = mapping_on(stream.device(), array);
    if (!buffer) return staging.add(address, array.bytes, array.writable), false;
  }
  if (array.stream) stream.follow(*array.stream);
  if (buffer) return buffer->use_on(stream, is_stream_given);
  return !array.is_current_stream || !array.stream || !stream.is_same_queue(*array.stream);
}

} // namespace

void require_gpu_alignment(const ArrayArgument& array) {
  if (!array.is_aligned_for_gpus)
    throw std::invalid_argument(
        concat("the argument '", *array.parameter,
               "' is an array whose elements are not aligned; pass a copy"));
}

bool is_interrupted() {
  if (syscall(SYS_gettid) != getpid()) return false;
  const HeldGil held;
  return PyErr_CheckSignals() != 0;
}

void map_host_arrays(PackedArguments& arguments, const Device& gpu) {
  for (const ArrayArgument& array : arguments.arrays())
    if (const Buffer* buffer = array.device ? nullptr : mapping_on(gpu, array))
      arguments.words()[array.word] +=
          static_cast<char*>(buffer->device_address(array.bytes.first)) - array.bytes.first;
}

bool is_resident(const ArrayArgument& array) {
  auto* gpu = dynamic_cast<runtime::GpuDevice*>(array.device);
  return gpu ? gpu->is_ordinary_memory(array.bytes.first) : !mapping_of(array);
}

void print_lines(const std::string& printed) {
  if (!printed.empty())
    nb::module_::import_("builtins")
        .attr("print")(nb::str(printed.data(), printed.size()), nb::arg("end") = "");
}

void note_use_on_cpu(const PackedArguments& arguments, const Stream& stream) {
  for (const ArrayArgument& array : arguments.arrays()) {
    if (!array.buffer) continue;
    array.buffer->use_on(stream);
    if (array.writable) array.buffer->note_written(array.bytes.first, array.bytes.size());
  }
}

void launch_and_print(const loader::LoadedKernel& kernel, LaunchShape shape,
                      std::span<uint64_t> words, const Stream& stream, runtime::Staging& staging) {
  if (!shape.is_interrupted) shape.is_interrupted = is_interrupted;
  std::string printed;
  std::exception_ptr failure;
  try {
    const ReleasedGil released;
    if (!staging.empty()) staging.upload(stream);
    kernel.launch(shape, words, stream, printed);
    if (!staging.empty()) staging.download(stream);
  } catch (const loader::KernelFault&) {
    failure = std::current_exception();
  } catch (const Interrupted&) {
    failure =
        PyErr_Occurred() ? std::make_exception_ptr(nb::python_error()) : std::current_exception();
  }
  print_lines(printed);
  if (failure) std::rethrow_exception(failure);
}

Stream place(const PackedArguments& arguments, const std::optional<Stream>& given,
             bool copies_host_arrays) {
  Device& device = choose_device(arguments.arrays(), given, copies_host_arrays);
  if (given) {
    require_same_device(*given, device, "the launch");
    return *given;
  }
  for (const ArrayArgument& array : arguments.arrays())
    if (array.is_current_stream && array.stream) return *array.stream;
  if (!device.is_gpu()) return Stream(device);
  for (const ArrayArgument& array : arguments.arrays()) {
    if (!array.buffer) continue;
    const Stream& last = array.buffer->last_stream();
    if (!last.is_default() && last.is_capturing()) return last;
  }
  return implied_stream(device);
}

Stream implied_stream(Device& device) {
  if (!device.is_gpu()) return Stream(device);
  if (std::optional<Stream> captured = runtime::Capture::of_this_thread(device)) return *captured;
  return captured_library_stream(device).value_or(Stream(device));
}

void run(const loader::LoadedKernel& kernel, const LaunchShape& shape, PackedArguments& arguments,
         const Stream& stream, bool is_stream_given) {
  runtime::Staging staging;
  if (!stream.device().is_gpu()) {
    note_use_on_cpu(arguments, stream);
    return launch_and_print(kernel, shape, arguments.words(), stream, staging);
  }

  bool must_keep = false;
  for (const ArrayArgument& array : arguments.arrays())
    must_keep |= prepare(array, arguments.words()[array.word], stream, is_stream_given, staging);
  if (!staging.empty() && stream.is_capturing())
    throw LaunchError("a launch that copies host arrays cannot be captured in a graph");
  launch_and_print(kernel, shape, arguments.words(), stream, staging);

  // With no stream given, each library sees the launch as if it were on its own.
  for (const ArrayArgument& array : arguments.arrays())
    if (array.is_current_stream && array.stream && !is_stream_given) array.stream->follow(stream);
  if (must_keep) keep_until_done(stream, arguments.owners());
  release_finished();
}

} // namespace ws::python
