// Running the blocks of a launch, on whichever threads are given the job.
#pragma once

#include "runtime/cpu_launch.h"
#include "runtime/private_copies.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace ws::runtime {

using Clock = std::chrono::steady_clock;

/// More chunks even out blocks of unequal cost; fewer keep memory streaming.
inline constexpr uint64_t chunks_per_thread = 32;
inline constexpr uint64_t max_slices = 16;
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
  std::shared_ptr<void> give_away() { return std::exchange(memory_, {}).first; }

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
        chunk_(chunk_for(threads)),
        slice_count_(function.has_independent_blocks
                         ? std::min<uint64_t>({max_slices, static_cast<uint64_t>(threads), blocks})
                         : 1),
        end_(blocks) {
    slices_[0].end = blocks;
    if (slice_count_ > 1) cut_into_slices();
  }

  const CpuFunction& function;
  const LaunchShape& shape;
  const uint64_t* arguments;
  const uint64_t blocks;

  /// The next turns to run, if any. A turn is a block's place in the order of running.
  ///
  /// Each thread starts in its own slice, and then helps with the others. So in launch after launch
  /// it meets the same data, which may still be in its core's cache.
  std::pair<uint64_t, uint64_t> take(uint64_t& home) {
    for (uint64_t tried = 0; tried < slice_count_; ++tried, ++home) {
      Slice& slice = slices_.at(home % slice_count_);
      const uint64_t first = slice.next.fetch_add(chunk_, std::memory_order_relaxed);
      if (next_wanted(first) < slice.end) return {first, std::min(first + chunk_, slice.end)};
    }
    return {};
  }

  /// The x, y and z that a CpuEntry is given for a turn.
  Dim3 position_of(uint64_t turn) const {
    const auto row = static_cast<int64_t>(turn / shape.grid[0]);
    return {static_cast<int64_t>(turn % shape.grid[0]), row % shape.grid[1], row / shape.grid[1]};
  }

  /// The first turn from this one on whose block comes before any that has failed. If there is
  /// none, it lies past every turn.
  uint64_t next_wanted(uint64_t turn) const {
    if (!is_ending_early()) return turn;
    const auto is_wanted = [&](uint64_t at) {
      return at < blocks && number_of(block_at(position_of(at))) < end_;
    };
    if (is_wanted(turn)) return turn;
    // Blocks that run along y go down one column of the grid after another.
    const uint64_t next_column = turn - turn % shape.grid[1] + shape.grid[1];
    return function.order.is_along_y && is_wanted(next_column) ? next_column : UINT64_MAX;
  }

  bool is_ending_early() const { return end_.load(std::memory_order_relaxed) < blocks; }

  void report(const FaultRecord& record, const Dim3& position) {
    const Dim3 block = block_at(position);
    const std::scoped_lock lock(mutex_);
    if (number_of(block) >= end_) return;
    fault_ = std::make_unique<Fault>(record, block);
    end_ = number_of(block);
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

  void keep(Scratch& scratch) {
    const std::scoped_lock lock(mutex_);
    shape.kept_memory->push_back(scratch.give_away());
  }

  std::optional<Fault> outcome() const {
    if (is_interrupted_) throw Interrupted();
    if (fault_) return *fault_;
    return std::nullopt;
  }

private:
  void cut_into_slices() {
    const uint64_t chunks = (blocks - 1) / chunk_ + 1;
    for (uint64_t at = 0; at < slice_count_; ++at) {
      slices_.at(at).next.store(at == 0 ? 0 : slices_.at(at - 1).end, std::memory_order_relaxed);
      const uint64_t before =
          chunks / slice_count_ * (at + 1) + std::min(at + 1, chunks % slice_count_);
      slices_.at(at).end = std::min(blocks, before * chunk_);
    }
  }

  /// Whole rows of the grid, if they are not much longer than a chunk would be.
  uint64_t chunk_for(int threads) const {
    const uint64_t even = blocks / (chunks_per_thread * threads);
    const auto row = static_cast<uint64_t>(function.order.ordered(shape.grid)[0]);
    return 2 * even < row ? std::max<uint64_t>(even, 1) : std::max(even - even % row, row);
  }

  Dim3 block_at(const Dim3& position) const {
    return function.order.block_at(position, shape.grid);
  }

  uint64_t number_of(const Dim3& block) const {
    return (static_cast<uint64_t>(block[2]) * shape.grid[1] + block[1]) * shape.grid[0] + block[0];
  }

  struct alignas(scratch_alignment) Slice {
    std::atomic<uint64_t> next = 0;
    uint64_t end = 0;
  };

  uint64_t chunk_;
  uint64_t slice_count_;
  std::array<Slice, max_slices> slices_;
  std::atomic<uint64_t> end_; ///< The number of the first block that is not wanted.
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
        copies_(launch.function.private_arrays, launch.arguments),
        scratch_(copies_.bytes() + launch.function.scratch_bytes +
                 launch.shape.dynamic_shared_bytes),
        on_refuel_(std::move(on_refuel)) {
    std::ranges::transform(launch.shape.block, block.begin(), narrow);
  }
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() {
    finish();
    if (launch_.shape.kept_memory) launch_.keep(scratch_);
  }

  /// Makes all that this thread did visible.
  void finish() {
    copies_.merge();
#ifdef __x86_64__
    // There, stores that bypass the cache are in order with nothing else.
    __builtin_ia32_sfence();
#endif
  }

  uint64_t home = 0; ///< The slice of the grid that it starts in.

  bool has_memory() const { return scratch_.get() != nullptr; }

  /// Returns how many blocks it took.
  uint64_t run_next_chunk() {
    if (has_given_up_) return 0;
    const auto [first, end] = launch_.take(home);
    run(first, end);
    return end - first;
  }

  void run(uint64_t first, uint64_t end) {
    const Dim3& grid = launch_.shape.grid;
    for (first_ = launch_.next_wanted(first); first_ < end; first_ = launch_.next_wanted(end_)) {
      const auto [x, y, z] = launch_.position_of(first_);
      const int64_t count =
          launch_.is_ending_early() ? 1 : std::min(static_cast<int64_t>(end - first_), grid[0] - x);
      end_ = first_ + count;
      FaultRecord record; // NOLINT(*-member-init): filled in only on a fault
      const int32_t status = launch_.function.entry(
          copies_.arguments(scratch_.get()),
          static_cast<std::byte*>(scratch_.get()) + copies_.bytes(), &record, narrow(grid[0]),
          narrow(grid[1]), narrow(grid[2]), narrow(x), narrow(x + count), narrow(y), narrow(z),
          narrow(launch_.shape.dynamic_shared_bytes), this);
      if (has_given_up_) return;
      if (status != cpu_entry_faulted) continue;
      launch_.report(record, {record.block_x, y, z});
      end_ = first_ + (record.block_x - x) + 1;
    }
  }

private:
  static int32_t narrow(int64_t number) { return static_cast<int32_t>(number); }

  static void give_fuel(CpuContext* context) {
    auto& self = *static_cast<Runner*>(context);
    if (self.on_refuel_) self.on_refuel_();
    // Earlier blocks go on after a fault, so that the first one is reported. But a kernel that
    // polls may be waiting for the thread that failed.
    self.has_given_up_ = self.fuel == fuel_of_polling_kernel && self.launch_.is_ending_early();
    const bool is_wanted = self.launch_.next_wanted(self.first_) < self.end_;
    self.fuel = is_wanted && !self.has_given_up_ ? full_fuel : 0;
  }

  Launch& launch_;
  PrivateCopies copies_; ///< They come first in the scratch memory.
  Scratch scratch_;
  std::function<void()> on_refuel_;
  /// The turns that the entry is running.
  uint64_t first_ = 0;
  uint64_t end_ = 0;
  bool has_given_up_ = false;
};

} // namespace ws::runtime
