#include "runtime/cpu_device.h"

#include "runtime/cpu_launch.h"
#include "runtime/watch/stream_order.h"
#include "support/text.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace ws::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using Moment = std::atomic<Clock::time_point>;

/// A cache line, so that no vector access to a contiguous array straddles two.
constexpr size_t line_bytes = 64;
constexpr size_t huge_page_bytes = size_t{2} << 20;

class CpuDevice final : public Device {
public:
  CpuDevice() {
    properties_ = {.name = "CPU",
                   .architecture = "cpu",
                   .compute_capability = {7, 5},
                   .multiprocessors = allowed_cores(),
                   .max_shared_bytes = max_static_shared_bytes + max_dynamic_shared_bytes};
  }

  MemoryInfo memory_info() override {
    const auto bytes = [](int pages) {
      return static_cast<size_t>(sysconf(pages) * getpagesize());
    };
    return {bytes(_SC_AVPHYS_PAGES), bytes(_SC_PHYS_PAGES)};
  }

  void* allocate(size_t bytes, MemoryKind /*kind*/, Handle /*stream*/) override {
    const bool is_large = bytes >= 2 * huge_page_bytes;
    void* memory = nullptr;
    if (posix_memalign(&memory, is_large ? getpagesize() : line_bytes, bytes) != 0)
      throw OutOfMemory(concat("allocating ", bytes, " bytes on cpu failed: out of memory"));
    if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void free(void* memory, MemoryKind /*kind*/, Handle /*stream*/) noexcept override {
    std::free(memory);
  }
  void pin(void* /*host*/, size_t /*bytes*/) override {}
  void unpin(void* /*host*/) noexcept override {}
  void* device_address(void* host) override { return host; }

  void copy(void* to, const void* from, size_t bytes, Direction /*direction*/,
            Handle stream) override {
    order_.note_work(stream);
    std::memmove(to, from, bytes);
  }

  /// Its address is all that tells a stream from another.
  Handle create_stream() override { return new char; }
  void destroy_stream(Handle stream) noexcept override {
    order_.forget(stream);
    delete static_cast<char*>(stream);
  }
  bool is_idle(Handle stream) override { return order_.finish_stream(stream), true; }
  bool is_capturing(Handle /*stream*/) override { return false; }
  void synchronize_stream(Handle stream) override { order_.finish_stream(stream); }
  void synchronize() override { order_.finish_stream(nullptr); }

  Handle create_event(bool /*has_timing*/) override { return new Moment; }
  void destroy_event(Handle event) noexcept override {
    order_.forget(event);
    delete &moment(event);
  }
  void record(Handle event, Handle stream) override {
    order_.record(event, stream);
    moment(event) = Clock::now();
  }
  void wait(Handle event, Handle stream) override { order_.wait(event, stream); }
  bool has_happened(Handle event) override { return order_.finish_event(event), true; }
  void synchronize_event(Handle event) override { order_.finish_event(event); }

  double milliseconds_between(Handle start, Handle end) override {
    return std::chrono::duration<double, std::milli>(moment(end).load() - moment(start).load())
        .count();
  }

  std::optional<Fault> launch(Handle function, const LaunchShape& shape, std::span<uint64_t> words,
                              Handle stream) override {
    order_.note_work(stream);
    return runtime::launch(*static_cast<const CpuFunction*>(function), shape, words.data(),
                           ThreadPool::shared());
  }

  std::optional<Fault> launch_together(Handle function, const LaunchShape& shape,
                                       std::vector<uint64_t> words, Handle stream) override {
    order_.note_work(stream);
    return runtime::launch_together(*static_cast<const CpuFunction*>(function), shape,
                                    std::move(words));
  }

  int64_t max_resident_blocks(Handle /*function*/, int64_t /*threads*/,
                              int64_t /*dynamic_shared_bytes*/) override {
    return max_blocks_together;
  }

private:
  static Moment& moment(Handle event) { return *static_cast<Moment*>(event); }

  StreamOrder& order_ = StreamOrder::of_cpu();
};

} // namespace

Device& cpu_device() {
  // Never destroyed: buffers may outlive static destructors.
  static auto* const device = new CpuDevice;
  return *device;
}

} // namespace ws::runtime
