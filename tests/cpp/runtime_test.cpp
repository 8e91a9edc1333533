#include "loader/variant_cache.h"
#include "runtime/cpu_launch.h"

#include <gmock/gmock.h>

#include <atomic>
#include <barrier>
#include <latch>

namespace ws::runtime {
namespace {

/// Counts the visits to each block, and faults in every block from `first_bad` on.
struct Visits {
  std::vector<std::atomic<int>> counts;
  int64_t first_bad;

  static int32_t entry(const uint64_t* arguments, void* /*scratch*/, FaultRecord* fault,
                       int32_t grid_x, int32_t grid_y, int32_t /*grid_z*/, int32_t first_x,
                       int32_t end_x, int32_t y, int32_t z, int32_t /*dynamic_shared_bytes*/,
                       CpuContext* /*context*/) {
    Visits& visits = *std::bit_cast<Visits*>(arguments[0]);
    for (fault->block_x = first_x; fault->block_x < end_x; ++fault->block_x) {
      const int64_t block = fault->block_x + int64_t{grid_x} * (y + grid_y * z);
      if (block >= visits.first_bad) return 1;
      ++visits.counts.at(block);
    }
    return 0;
  }
};

constexpr Dim3 grid{37, 11, 5};

std::optional<Fault> visit(Visits& visits, ThreadPool& pool) {
  const auto argument = std::bit_cast<uint64_t>(&visits);
  return launch({Visits::entry, scratch_alignment}, {grid, {1, 1, 1}}, &argument, pool);
}

TEST(ThreadPool, EveryThreadJoinsIn) {
  ThreadPool pool(4);
  std::barrier all_here(4);
  std::atomic<int> calls = 0;
  const auto work = [&] {
    ++calls;
    all_here.arrive_and_wait();
  };
  ThreadPool::Job job(pool, work);
  job.invite(3);
  work();
  EXPECT_EQ(calls, 4);
}

TEST(CpuLaunch, ConcurrentLaunchesRunEachBlockOnce) {
  ThreadPool pool(3);
  const auto launch_repeatedly = [&] {
    Visits visits{std::vector<std::atomic<int>>(volume(grid)), volume(grid)};
    for (int round = 0; round < 100; ++round) EXPECT_FALSE(visit(visits, pool));
    for (const std::atomic<int>& count : visits.counts) ASSERT_EQ(count, 100);
  };
  const std::jthread other(launch_repeatedly);
  launch_repeatedly();
}

TEST(CpuLaunch, ReportsTheLowestFaultingBlock) {
  ThreadPool pool(4);
  for (int round = 0; round < 100; ++round) {
    Visits visits{std::vector<std::atomic<int>>(volume(grid)), 5 + 37 * (2 + 11 * 3)};
    EXPECT_THAT(visit(visits, pool),
                testing::Optional(testing::Field(&Fault::block, Dim3{5, 2, 3})));
  }
}

TEST(CpuLaunch, AnInterruptionStopsEveryThread) {
  const CpuEntry endless = [](const uint64_t*, void*, FaultRecord*, int32_t, int32_t, int32_t,
                              int32_t, int32_t, int32_t, int32_t, int32_t, CpuContext* context) {
    while (context->fuel > 0) context->refuel(context);
    return cpu_entry_stopped;
  };
  ThreadPool pool(3);
  const LaunchShape shape{
      .grid = {8, 1, 1}, .block = {1, 1, 1}, .is_interrupted = [] { return true; }};
  EXPECT_THROW(launch({endless, scratch_alignment}, shape, nullptr, pool), Interrupted);
  EXPECT_THROW(launch_together({endless, scratch_alignment}, shape, {}), Interrupted);
}

TEST(CpuLaunch, ReportsTheLowestFaultingBlockWhenBlocksRunAlongY) {
  // Block (30, 2, 3) is the lowest that fails, but (1, 9, 3) has its turn long before.
  const CpuEntry entry = [](const uint64_t*, void*, FaultRecord* fault, int32_t, int32_t, int32_t,
                            int32_t first_x, int32_t end_x, int32_t y, int32_t z, int32_t,
                            CpuContext*) {
    for (fault->block_x = first_x; fault->block_x < end_x; ++fault->block_x) {
      const Dim3 block = ThreadOrder{.is_along_y = true}.block_at({fault->block_x, y, z}, grid);
      if (block == Dim3{30, 2, 3} || block == Dim3{1, 9, 3} || z == 4) return cpu_entry_faulted;
    }
    return 0;
  };
  for (const int threads : {1, 4}) {
    ThreadPool pool(threads);
    EXPECT_THAT(
        launch({entry, scratch_alignment, {.is_along_y = true}}, {grid, {1, 1, 1}}, nullptr, pool),
        testing::Optional(testing::Field(&Fault::block, Dim3{30, 2, 3})));
  }
}

TEST(VariantCache, ThreadsShareOneMakingAndTryAgainAfterAFailure) {
  constexpr int threads = 8;
  loader::VariantCache<int64_t> cache;
  std::atomic<int> makings = 0;
  std::atomic<int> failures = 0;
  std::latch start(threads);
  const auto use = [&] {
    start.arrive_and_wait();
    for (const int64_t width : {32, 64}) {
      const auto make = [&] {
        if (++makings == 1) throw std::runtime_error("the first attempt fails");
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        return std::make_unique<int64_t>(width);
      };
      try {
        EXPECT_EQ(cache.get({nullptr, {width, 1, 1}}, make), width);
      } catch (const std::runtime_error&) {
        ++failures;
      }
    }
  };
  std::vector<std::jthread> all(threads);
  for (std::jthread& thread : all) thread = std::jthread(use);
  all.clear();
  EXPECT_EQ(makings, 3);
  EXPECT_EQ(failures, 1);
  EXPECT_EQ(cache.find({nullptr, {48, 1, 1}}), nullptr);
}

} // namespace
} // namespace ws::runtime
