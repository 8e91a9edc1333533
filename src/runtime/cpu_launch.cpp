#include "runtime/cpu_launch.h"

#include "runtime/block_runner.h"
#include "runtime/float_mode.h"

#include <barrier>
#include <latch>
#include <semaphore>
#include <thread>

namespace ws::runtime {
namespace {

using namespace std::chrono_literals;

/// Waking a thread takes about this long, so a shorter launch is better done alone.
constexpr std::chrono::nanoseconds time_to_wake = 25us;
/// The same for threads that are still awake.
constexpr std::chrono::nanoseconds time_to_join = 8us;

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
    thread_local Clock::time_point last_end;
    const Clock::time_point now = Clock::now();
    const auto wait = now - last_end < ThreadPool::time_awake ? time_to_join : time_to_wake;
    bool is_alone = expected > 0 && expected * static_cast<float>(launch_.blocks) <
                                        static_cast<float>(wait.count());
    if (!is_alone) job_.invite(helpers_);

    const Clock::time_point start = is_alone ? now : Clock::now();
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
    last_end = Clock::now();
    const float taken = std::chrono::duration<float, std::nano>(last_end - start).count();
    if (done > 0)
      remembered.store(std::max(taken / static_cast<float>(done), expected / 2),
                       std::memory_order_relaxed);
    runner_.finish();
    while (!job_.finish(time_between_signal_checks)) launch_.check_signals();
  }

private:
  /// A worker without memory only stays away.
  static void help(Launch& launch) {
    static std::atomic<uint64_t> workers = 0;
    thread_local const uint64_t number = ++workers;
    const StandardFloatMode mode;
    Runner runner(launch);
    runner.home = number;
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
  const StandardFloatMode inherited_by_the_threads;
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
  const StandardFloatMode mode;
  const int threads = shape.runs_blocks_in_turn ? 1 : pool.threads();
  Launch state(function, shape, arguments, threads);
  Leader(state, pool, static_cast<int>(std::min<uint64_t>(threads, state.blocks)) - 1).run();
  return state.outcome();
}

} // namespace ws::runtime
