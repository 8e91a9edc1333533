// Running the blocks of a launch, on whichever threads are given the job.
#pragma once

#include "runtime/cpu_launch.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace ws::runtime {

using Clock = std::chrono::steady_clock;

/// More chunks even out blocks of unequal cost; fewer keep memory streaming.
inline constexpr uint64_t chunks_per_thread = 32;
inline constexpr std::chrono::milliseconds time_between_signal_checks{50};

/// The calling thread's scratch memory. A signal handler may launch while it is lent out.
class Scratch {
public:
  explicit Scratch(int64_t bytes) : memory_(std::exchange(spare(), {})) {
    if (bytes <= memory_.bytes) return;
    bytes += -bytes & (scratch_alignment - 1);
    memory_.first.reset(std::aligned_alloc(scratch_alignment, bytes));
    memory_.bytes = memory_.first ? bytes : 0;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (memory_.bytes <= max_spare_bytes) spare() = std::move(memory_);
  }

  /// Null if there was not enough.
  void* get() const { return memory_.first.get(); }

private:
  /// Keeping memory saves the next launch its page faults, but each thread keeps its own.
  static constexpr int64_t max_spare_bytes = int64_t{16} << 20;

  struct Free {
    void operator()(void* first) const { std::free(first); }
  };

  struct Memory {
    std::unique_ptr<void, Free> first;
    int64_t bytes = 0;
  };

  static Memory& spare() {
    thread_local Memory memory;
    return memory;
  }

  Memory memory_;
};

/// What the threads of one launch share.
class Launch {
public:
  Launch(const CpuFunction& function, const LaunchShape& shape, const uint64_t* arguments,
         int threads)
      : function(function), shape(shape), arguments(arguments), blocks(volume(shape.grid)),
        chunk_(std::max<uint64_t>(1, blocks / (chunks_per_thread * threads))), end_(blocks) {}

  const CpuFunction& function;
  const LaunchShape& shape;
  const uint64_t* arguments;
  const uint64_t blocks;

  /// The next blocks to run, if any.
  std::pair<uint64_t, uint64_t> take() {
    const uint64_t first = next_.fetch_add(chunk_, std::memory_order_relaxed);
    return {first, is_wanted(first) ? std::min(first + chunk_, blocks) : first};
  }

  bool is_wanted(uint64_t block) const { return block < end_.load(std::memory_order_relaxed); }

  bool is_ending_early() const { return !is_wanted(blocks - 1); }

  void report(const Fault& fault, uint64_t block) {
    const std::scoped_lock lock(mutex_);
    if (!is_wanted(block)) return;
    fault_ = std::make_unique<Fault>(fault);
    end_ = block;
  }

  /// For the launching thread alone.
  void check_signals() {
    if (!shape.is_interrupted || is_interrupted_) return;
    const Clock::time_point now = Clock::now();
    if (next_check_ == Clock::time_point()) next_check_ = now + time_between_signal_checks;
    if (now < next_check_) return;
    is_interrupted_ = shape.is_interrupted();
    next_check_ = Clock::now() + time_between_signal_checks;
    const std::scoped_lock lock(mutex_);
    if (is_interrupted_) end_ = 0;
  }

  std::optional<Fault> outcome() const {
    if (is_interrupted_) throw Interrupted();
    if (fault_) return *fault_;
    return std::nullopt;
  }

private:
  uint64_t chunk_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> end_;
  std::mutex mutex_;
  std::unique_ptr<Fault> fault_;
  Clock::time_point next_check_;
  bool is_interrupted_ = false;
};

/// One thread's part in a launch.
class Runner : CpuContext {
public:
  /// `on_refuel` is called every few milliseconds.
  explicit Runner(Launch& launch, std::function<void()> on_refuel = {})
      : CpuContext{&Runner::give_fuel, full_fuel, {}}, launch_(launch),
        scratch_(launch.function.scratch_bytes + launch.shape.dynamic_shared_bytes),
        on_refuel_(std::move(on_refuel)) {
    std::ranges::transform(launch.shape.block, block.begin(), narrow);
  }
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  /// Stores that bypass the cache are in order with nothing else.
  ~Runner() { __builtin_ia32_sfence(); }

  bool has_memory() const { return scratch_.get() != nullptr; }

  /// Returns how many blocks it took.
  uint64_t run_next_chunk() {
    const auto [first, end] = launch_.take();
    run(first, end);
    return end - first;
  }

  void run(uint64_t first, uint64_t end) {
    const Dim3& grid = launch_.shape.grid;
    const auto width = static_cast<uint64_t>(grid[0]);
    for (current_ = first; current_ < end;) {
      const uint64_t x = current_ % width;
      const auto row = static_cast<int64_t>(current_ / width);
      const uint64_t count = std::min(end - current_, width - x);
      const int64_t y = row % grid[1];
      const int64_t z = row / grid[1];
      FaultRecord record; // NOLINT(*-member-init): filled in only on a fault
      const int32_t status = launch_.function.entry(
          launch_.arguments, scratch_.get(), &record, narrow(grid[0]), narrow(grid[1]),
          narrow(grid[2]), narrow(static_cast<int64_t>(x)), narrow(static_cast<int64_t>(x + count)),
          narrow(y), narrow(z), narrow(launch_.shape.dynamic_shared_bytes), this);
      if (status == cpu_entry_faulted) launch_.report({record, {record.block_x, y, z}}, current_);
      if (status != 0) return;
      current_ += count;
    }
  }

private:
  static int32_t narrow(int64_t number) { return static_cast<int32_t>(number); }

  static void give_fuel(CpuContext* context) {
    auto& self = *static_cast<Runner*>(context);
    if (self.on_refuel_) self.on_refuel_();
    // Earlier blocks go on after a fault, so that the first one is reported. But a kernel that
    // polls may be waiting for the thread that failed.
    const bool stops = self.fuel == fuel_of_polling_kernel ? self.launch_.is_ending_early()
                                                           : !self.launch_.is_wanted(self.current_);
    self.fuel = stops ? 0 : full_fuel;
  }

  Launch& launch_;
  Scratch scratch_;
  std::function<void()> on_refuel_;
  uint64_t current_ = 0;
};

} // namespace ws::runtime
