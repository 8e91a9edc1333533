#include "runtime/cpu_launch.h"

#include <algorithm>
#include <barrier>
#include <cstdlib>
#include <latch>
#include <semaphore>
#include <thread>
#include <utility>

namespace ws::runtime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// More chunks even out blocks of unequal cost; fewer keep memory streaming.
constexpr uint64_t chunks_per_thread = 32;
/// Waking a thread takes about this long, so a shorter launch is better done alone.
constexpr std::chrono::nanoseconds time_to_wake = 25us;
constexpr auto time_between_signal_checks = 50ms;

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
  ~Scratch() { spare() = std::move(memory_); }

  /// Null if there was not enough.
  void* get() const { return memory_.first.get(); }

private:
  struct Memory {
    std::unique_ptr<void, decltype([](void* first) { std::free(first); })> first;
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
    self.fuel = self.launch_.is_wanted(self.current_) ? full_fuel : 0;
  }

  Launch& launch_;
  Scratch scratch_;
  std::function<void()> on_refuel_;
  uint64_t current_ = 0;
};

/// The launching thread's part, which decides when to wake others.
class Leader {
public:
  Leader(Launch& launch, ThreadPool& pool, int helpers)
      : launch_(launch), helpers_(helpers), job_(pool, [&launch] { help(launch); }),
        runner_(launch, [this] {
          job_.invite(helpers_);
          launch_.check_signals();
        }) {}

  void run() {
    if (!runner_.has_memory()) throw std::bad_alloc();
    if (helpers_ == 0) return runner_.run(0, launch_.blocks);
    std::atomic<float>& remembered = launch_.function.nanoseconds_per_block;
    const float expected = remembered.load(std::memory_order_relaxed);
    bool is_alone = expected > 0 && expected * static_cast<float>(launch_.blocks) <
                                        static_cast<float>(time_to_wake.count());
    if (!is_alone) job_.invite(helpers_);

    const Clock::time_point start = Clock::now();
    uint64_t done = 0;
    while (const uint64_t count = runner_.run_next_chunk()) {
      done += count;
      if (!is_alone || !std::has_single_bit(done / count) ||
          Clock::now() - start < 2 * time_to_wake)
        continue;
      job_.invite(helpers_);
      is_alone = false;
    }
    // It falls slowly, for a kernel whose launches are short and long in turn.
    const float taken = std::chrono::duration<float, std::nano>(Clock::now() - start).count();
    if (done > 0)
      remembered.store(std::max(taken / static_cast<float>(done), expected / 2),
                       std::memory_order_relaxed);
    while (!job_.finish(time_between_signal_checks)) launch_.check_signals();
  }

private:
  /// A worker without memory only stays away.
  static void help(Launch& launch) {
    Runner runner(launch);
    while (runner.has_memory() && runner.run_next_chunk() > 0) {
    }
  }

  Launch& launch_;
  int helpers_;
  ThreadPool::Job job_;
  Runner runner_;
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
  if (turn) out_of_turn([] { std::this_thread::sleep_for(1us); });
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
  std::counting_semaphore<> finished(0);
  std::atomic<bool> is_short = false;
  std::mutex turns;
  const auto work = [&](int64_t block) {
    Runner runner(state);
    if (!runner.has_memory()) is_short = true;
    prepared.arrive_and_wait();
    if (shape.runs_blocks_in_turn) (turn = &turns)->lock();
    if (!is_short) runner.run(block, block + 1);
    if (turn) turn->unlock();
    blocks.arrive_and_drop();
    finished.release();
  };
  std::vector<std::jthread> threads;
  threads.reserve(count);
  try {
    while (std::ssize(threads) < count) threads.emplace_back(work, std::ssize(threads));
  } catch (const std::system_error&) {
    is_short = true;
    prepared.count_down(count - std::ssize(threads));
  }
  for (size_t running = threads.size(); running > 0; state.check_signals())
    if (finished.try_acquire_for(time_between_signal_checks)) --running;
  threads.clear();
  if (is_short)
    throw OutOfMemory(
        "there is no room for a thread for each block of a launch that syncs its grid");
  return state.outcome();
}

std::optional<Fault> launch(const CpuFunction& function, const LaunchShape& shape,
                            const uint64_t* arguments, ThreadPool& pool) {
  const int threads = shape.runs_blocks_in_turn ? 1 : pool.threads();
  Launch state(function, shape, arguments, threads);
  Leader(state, pool, static_cast<int>(std::min<uint64_t>(threads, state.blocks)) - 1).run();
  return state.outcome();
}

} // namespace ws::runtime
