#include "runtime/cpu_launch.h"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cstdlib>
#include <latch>
#include <thread>

namespace ws::runtime {
namespace {

/// More chunks even out blocks of unequal cost; fewer keep memory streaming.
constexpr uint64_t chunks_per_thread = 32;

/// The calling thread's scratch memory, or null if there is not enough.
void* scratch_memory(int64_t bytes) {
  thread_local std::unique_ptr<void, decltype(&std::free)> memory(nullptr, std::free);
  thread_local int64_t capacity = 0;
  if (bytes > capacity) {
    bytes += -bytes & (scratch_alignment - 1);
    memory.reset(std::aligned_alloc(scratch_alignment, bytes));
    capacity = memory ? bytes : 0;
  }
  return memory.get();
}

class Launch {
public:
  Launch(const CpuFunction& function, const LaunchShape& shape, const uint64_t* arguments,
         int threads)
      : function_(function), grid_(shape.grid), dynamic_shared_bytes_(shape.dynamic_shared_bytes),
        arguments_(arguments), blocks_(volume(grid_)),
        chunk_(std::max<uint64_t>(1, blocks_ / (chunks_per_thread * threads))) {}

  void work() {
    void* scratch = scratch_memory(function_.scratch_bytes + dynamic_shared_bytes_);
    while (scratch && !has_failed_.load(std::memory_order_relaxed)) {
      const uint64_t first = next_.fetch_add(chunk_, std::memory_order_relaxed);
      if (first >= blocks_) return;
      run_chunk(first, std::min(first + chunk_, blocks_), scratch);
    }
  }

  std::optional<Fault> fault() const { return fault_; }

  void run_chunk(uint64_t first, uint64_t end, void* scratch) {
    const auto narrow = [](auto number) { return static_cast<int32_t>(number); };
    const auto width = static_cast<uint64_t>(grid_[0]);
    while (first < end) {
      const uint64_t x = first % width;
      const auto row = static_cast<int64_t>(first / width);
      const uint64_t count = std::min(end - first, width - x);
      const int64_t y = row % grid_[1];
      const int64_t z = row / grid_[1];
      FaultRecord record; // NOLINT(*-member-init): filled in only on a fault
      if (function_.entry(arguments_, scratch, &record, narrow(grid_[0]), narrow(grid_[1]),
                          narrow(grid_[2]), narrow(x), narrow(x + count), narrow(y), narrow(z),
                          narrow(dynamic_shared_bytes_)) != 0)
        return report({record, {record.block_x, y, z}}, first);
      first += count;
    }
  }

private:
  void report(const Fault& fault, uint64_t order) {
    const std::scoped_lock lock(mutex_);
    has_failed_ = true;
    if (fault_ && fault_order_ < order) return;
    fault_ = fault;
    fault_order_ = order;
  }

  const CpuFunction& function_;
  Dim3 grid_;
  int64_t dynamic_shared_bytes_;
  const uint64_t* arguments_;
  uint64_t blocks_;
  uint64_t chunk_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::optional<Fault> fault_;
  uint64_t fault_order_ = 0;
};

/// Held by the block that is running, if those of a launch that syncs its grid take turns.
thread_local std::mutex* turn = nullptr;

template <typename Wait> void out_of_turn(const Wait& wait) {
  if (turn) turn->unlock();
  wait();
  if (turn) turn->lock();
}

/// What a kernel's HostCall at a grid sync points at.
struct GridBarrier {
  void (*wait)(GridBarrier*) = [](GridBarrier* self) {
    out_of_turn([self] { self->blocks->arrive_and_wait(); });
  };
  std::barrier<>* blocks;
};

} // namespace

void let_other_blocks_run() {
  if (turn) out_of_turn([] { std::this_thread::sleep_for(std::chrono::microseconds(1)); });
}

std::optional<Fault> launch_together(const CpuFunction& function, const LaunchShape& shape,
                                     std::vector<uint64_t> arguments) {
  const int64_t count = volume(shape.grid);
  std::barrier blocks(count);
  GridBarrier grid{.blocks = &blocks};
  arguments.push_back(reinterpret_cast<uint64_t>(&grid));
  Launch state(function, shape, arguments.data(), 1);
  // No block starts until all are sure to.
  std::latch prepared(count);
  std::atomic<bool> is_short = false;
  std::mutex turns;
  const auto work = [&](int64_t block) {
    void* scratch = scratch_memory(function.scratch_bytes + shape.dynamic_shared_bytes);
    if (!scratch) is_short = true;
    prepared.arrive_and_wait();
    if (shape.runs_blocks_in_turn) (turn = &turns)->lock();
    if (!is_short) state.run_chunk(block, block + 1, scratch);
    if (turn) turn->unlock();
    blocks.arrive_and_drop();
  };
  std::vector<std::jthread> threads;
  threads.reserve(count);
  try {
    while (std::ssize(threads) < count) threads.emplace_back(work, std::ssize(threads));
  } catch (const std::system_error&) {
    is_short = true;
    prepared.count_down(count - std::ssize(threads));
  }
  threads.clear();
  if (is_short)
    throw OutOfMemory(
        "there is no room for a thread for each block of a launch that syncs its grid");
  return state.fault();
}

std::optional<Fault> launch(const CpuFunction& function, const LaunchShape& shape,
                            const uint64_t* arguments, ThreadPool& pool) {
  // A worker without memory only stays away; the caller has to take part.
  if (!scratch_memory(function.scratch_bytes + shape.dynamic_shared_bytes)) throw std::bad_alloc();
  const int threads = shape.runs_blocks_in_turn ? 1 : pool.threads();
  Launch state(function, shape, arguments, threads);
  pool.run(static_cast<int>(std::min<int64_t>(threads, volume(shape.grid))) - 1,
           [&state] { state.work(); });
  return state.fault();
}

} // namespace ws::runtime
