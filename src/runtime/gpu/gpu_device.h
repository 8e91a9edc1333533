#pragma once

#include "runtime/gpu/driver.h"
#include "runtime/gpu/memory_cache.h"

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace ws::runtime {

/// An NVIDIA or AMD GPU, in the primary context that PyTorch, CuPy and JAX also use. The context
/// is made on first use, and the calling thread's own current one is left as it was.
class GpuDevice final : public Device {
public:
  GpuDevice(const Driver& driver, int index);

  /// Loads PTX or a code object, and gives the Handle to launch it by. Once that is dropped and its
  /// work is done it is unloaded, unless a graph has captured it.
  std::shared_ptr<void> load(const std::string& image, const std::string& entry);
  /// The index of the CUDA device that an address belongs to.
  int index_of(void* address);
  /// Whether the driver says that it is device memory, and neither mapped nor managed.
  bool is_ordinary_memory(void* address);

  MemoryInfo memory_info() override;
  void* allocate(size_t bytes, MemoryKind kind, Handle stream) override;
  void free(void* memory, MemoryKind kind, Handle stream) noexcept override;
  void pin(void* host, size_t bytes) override;
  void unpin(void* host) noexcept override;
  void* device_address(void* host) override;
  void copy(void* to, const void* from, size_t bytes, Direction direction, Handle stream) override;

  Handle create_stream() override;
  void destroy_stream(Handle stream) noexcept override;
  bool is_idle(Handle stream) override;
  bool is_capturing(Handle stream) override;
  void synchronize_stream(Handle stream) override;
  void synchronize() override;

  Handle create_event(bool has_timing) override;
  void destroy_event(Handle event) noexcept override;
  void record(Handle event, Handle stream) override;
  void wait(Handle event, Handle stream) override;
  bool has_happened(Handle event) override;
  void synchronize_event(Handle event) override;
  double milliseconds_between(Handle start, Handle end) override;

  std::optional<Fault> launch(Handle function, const LaunchShape& shape, std::span<uint64_t> words,
                              Handle stream) override;
  std::optional<Fault> launch_together(Handle function, const LaunchShape& shape,
                                       std::vector<uint64_t> words, Handle stream) override;
  int64_t max_resident_blocks(Handle function, int64_t threads,
                              int64_t dynamic_shared_bytes) override;

private:
  class Scope;

  struct Function {
    Handle module;
    std::string entry;
    Handle handle = nullptr;
    int64_t max_dynamic_shared_bytes = 0;
    int64_t local_bytes = 0;
    int64_t max_threads = max_block_threads;
    /// PTX for any block may take too many registers for a large one. It is then compiled again.
    std::string image = {};
    std::map<int, std::unique_ptr<Function>> with_fewer_registers = {};
    std::atomic<bool> has_left_default_stream = false;
    std::atomic<bool> is_in_graph = false;
  };

  /// 0 leaves the number of registers to the driver.
  std::unique_ptr<Function> load_function(const std::string& image, const std::string& entry,
                                          int max_registers);
  const Function& function_for(Handle handle, int64_t threads);
  const Function& function_to_launch(Handle handle, const LaunchShape& shape, Handle stream);
  void retire(std::unique_ptr<Function> function);
  bool is_any_capture_open();
  /// Asks `is_work_done`, which may wait: of all streams, or else of the default one. If so,
  /// unloads the retired functions that ran only there.
  void unload_after(bool covers_all_streams, const std::function<bool()>& is_work_done);
  template <typename Start>
  void start_kernel(const Function& function, Handle stream, const Start& start);
  /// Gives unused memory back to the driver, outside a capture. Returns whether there was any.
  bool empty_cache(Handle stream);
  void* allocate_on_device(size_t bytes, Handle stream);
  /// Checks a launch, and points at each of its words.
  void** parameters(const Function& function, const LaunchShape& shape,
                    std::span<uint64_t> words) const;
  int attribute(int which) const;
  /// Calls a driver function within a Scope, and returns its status.
  template <typename Call, typename... Arguments>
  int attempt(Call function, Arguments... arguments);
  template <typename Call, typename... Arguments>
  void call(std::string_view operation, Call function, Arguments... arguments);
  template <typename Call, typename... Arguments>
  void release(Call function, Arguments... arguments) noexcept;
  bool is_done(int status, std::string_view operation) const;

  const Driver& driver_;
  int handle_ = 0;
  MemoryCache cache_;
  std::once_flag started_;
  void* context_ = nullptr;
  std::mutex functions_mutex_;
  std::list<std::unique_ptr<Function>> retired_;
  std::atomic<size_t> retired_count_ = 0;
};

} // namespace ws::runtime
