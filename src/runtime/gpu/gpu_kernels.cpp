// The part of GpuDevice that launches kernels.

#include "runtime/gpu/driver_calls.h"

#include <memory>
#include <utility>

namespace ws::runtime {
namespace {

/// No GPU holds more. Those that hold fewer reserve less local memory than we then estimate.
constexpr int64_t max_threads_in_a_multiprocessor = 2048;

} // namespace

const GpuDevice::Function& GpuDevice::function_to_launch(Handle handle, const LaunchShape& shape,
                                                         Handle stream) {
  if (auto& function = *static_cast<Function*>(handle); stream) {
    function.has_left_default_stream = true;
    if (!function.is_in_graph && is_capturing(stream)) function.is_in_graph = true;
  }
  return function_for(handle, volume(shape.block));
}

void** GpuDevice::parameters(const Function& function, const LaunchShape& shape,
                             std::span<uint64_t> words) const {
  if (shape.dynamic_shared_bytes > function.max_dynamic_shared_bytes)
    throw LaunchError(concat("the launch asks for ", shape.dynamic_shared_bytes,
                             " bytes of dynamic shared memory; ", label(), " has ",
                             function.max_dynamic_shared_bytes, " left for this kernel"));
  if (const int64_t threads = shape.grid[0] * shape.block[0];
      !driver_.is_cuda() && threads > UINT32_MAX)
    throw LaunchError(concat("the grid has ", threads, " threads along x; on AMD the limit is ",
                             UINT32_MAX, ". Use a grid-stride loop, or the y axis too"));
  // The driver reads as many low bytes of each word as the kernel declares.
  thread_local std::vector<void*> pointers;
  pointers.clear();
  for (uint64_t& word : words) pointers.push_back(&word);
  return pointers.data();
}

/// A first launch reserves local memory for all the threads that the GPU can hold.
template <typename Start>
void GpuDevice::start_kernel(const Function& function, Handle stream, const Start& start) {
  int status = attempt(start);
  if (status == driver_.out_of_memory && empty_cache(stream)) {
    driver_.forget_last_error();
    status = attempt(start);
  }
  if (status == 0) return;
  const int64_t reserved =
      function.local_bytes * max_threads_in_a_multiprocessor * properties_.multiprocessors;
  // Drivers also refuse such a launch as an invalid value, or as out of resources.
  if (status != driver_.out_of_memory && std::cmp_less_equal(reserved, memory_info().free))
    driver_.fail(status, "launching a kernel on " + label());
  driver_.fail(driver_.out_of_memory, "launching a kernel on " + label(),
               concat(". Its local arrays and recursions take ", function.local_bytes,
                      " bytes in each thread, so the GPU needs up to ", reserved,
                      " bytes free. Use smaller ones, or pass an array in as an argument"));
}

std::optional<Fault> GpuDevice::launch(Handle function, const LaunchShape& shape,
                                       std::span<uint64_t> words, Handle stream) {
  const Function& loaded = function_to_launch(function, shape, stream);
  const Dim3& grid = shape.grid;
  const Dim3& block = shape.block;
  start_kernel(loaded, stream, [&] {
    return driver_.launch(loaded.handle, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                          shape.dynamic_shared_bytes, stream, parameters(loaded, shape, words),
                          nullptr);
  });
  return std::nullopt;
}

std::optional<Fault> GpuDevice::launch_together(Handle function, const LaunchShape& shape,
                                                std::vector<uint64_t> words, Handle stream) {
  static constexpr uint32_t zero = 0;
  // A graph needs its counter for as long as it lasts.
  const auto give_back = [&, is_kept = is_capturing(stream)](void* memory) {
    if (!is_kept) free(memory, MemoryKind::Device, stream);
  };
  const std::unique_ptr<void, decltype(give_back)> counter(
      allocate(sizeof zero, MemoryKind::Device, stream), give_back);
  copy(counter.get(), &zero, sizeof zero, Direction::ToDevice, stream);
  words.push_back(reinterpret_cast<uint64_t>(counter.get()));
  const Function& loaded = function_to_launch(function, shape, stream);
  const Dim3& grid = shape.grid;
  const Dim3& block = shape.block;
  start_kernel(loaded, stream, [&] {
    return driver_.launch_together(loaded.handle, grid[0], grid[1], grid[2], block[0], block[1],
                                   block[2], shape.dynamic_shared_bytes, stream,
                                   parameters(loaded, shape, words));
  });
  return std::nullopt;
}

int64_t GpuDevice::max_resident_blocks(Handle function, int64_t threads,
                                       int64_t dynamic_shared_bytes) {
  int blocks = 0;
  call("finding a kernel's occupancy", driver_.get_occupancy, &blocks,
       function_for(function, threads).handle, threads, dynamic_shared_bytes);
  return int64_t{blocks} * properties_.multiprocessors;
}

} // namespace ws::runtime
