// What the analyses must prove. tests/passes has the cases for each pass.

#include "analysis/convergence.h"
#include "cpu/phases/phase_convergence.h"
#include "cpu/vectorize/vectorize.h"
#include "kernel_fixture.h"
#include "optimize/simplify.h"
#include "passes/lower_accesses.h"

#include <set>

namespace ws::cpu {
namespace {

using namespace analysis;
using namespace ir;
using namespace passes;
using optimize::simplify;

class Passes : public KernelTest {
protected:
  Passes() { stage = Stage::Gang; }

  Value* thread() { return b.convert(layout.coordinate(b, 0), DType::Int64); }

  FunctionPtr vectorized() {
    const Phases phases = split_into_phases(finish());
    return simplify(
        *vectorize(*phases[0].function, 0, layout, GangConvergence(phases, layout.lanes)));
  }

  GangLayout layout = GangLayout::choose({256, 1, 1}, false, warp_size);
};

TEST_F(Passes, SimplifyDropsWhatNothingNeeds) {
  const auto swap_equal_values = [&](Op& loop, const Values& state) {
    b.exit_if(b.eq(load(state[0]), 0), loop, {state[0]});
    return Values{state[1], state[0], b.mul(state[2], 3)};
  };
  Value* result = b.loop({size, size, size}, swap_equal_values)[0];
  store(result, b.branch(
                    b.lt(result, 5), [&] { return Values{b.add(result, 1)}; },
                    [&] { return Values{size}; })[0]);

  const FunctionPtr simple = simplify(finish());
  verify(*simple, stage);
  EXPECT_EQ(count(*simple, Opcode::Mul), 0);
  EXPECT_EQ(count(*simple, Opcode::If), 1);
  EXPECT_EQ(count(*simple, Opcode::Select), 1);
  walk(simple->root(),
       [](const Op& op) { EXPECT_TRUE(op.opcode != Opcode::Loop || op.operands.empty()); });
}

TEST_F(Passes, ProvedIndicesAreNotChecked) {
  const auto table = std::make_shared<Allocation>(Allocation{Allocation::Space::Shared, 8, 256});
  b.store(b.access(b.address(table), {{thread(), b.int64(256), b.int64(8)}}, size));
  store(thread(), size);
  EXPECT_EQ(count(*lower_accesses(finish(), Checks::All), Opcode::Fault), 1);
  EXPECT_EQ(count(*lower_accesses(kernel, Checks::NoIndices), Opcode::Fault), 0);
}

TEST_F(Passes, ShapesOfPositions) {
  Value* i = b.add(b.mul(position(Opcode::BlockIdx), 256), thread());
  const std::vector<std::pair<Value*, int>> strides{{i, 1},
                                                    {b.sub(size, b.mul(i, 3)), -3},
                                                    {b.floor_mod(i, 32), 1},
                                                    {b.floor_div(i, 32), 0},
                                                    {b.lt(thread(), 64), 0},
                                                    {load(size), 0}};
  const Values varying{b.mul(i, i), b.floor_div(i, 16), b.lt(thread(), 48), load(i),
                       b.convert(b.convert(b.add(i, size), DType::Int8), DType::Int64)};

  const Uniformity uniformity(finish(), {layout.lanes});
  for (const auto& [value, stride] : strides) {
    EXPECT_FALSE(uniformity.shape(value).is_varying);
    EXPECT_EQ(uniformity.shape(value).stride, stride);
  }
  for (const Value* value : varying) EXPECT_TRUE(uniformity.shape(value).is_varying);
}

TEST_F(Passes, EachRowOfANarrowBlockIsContiguous) {
  layout = GangLayout::choose({16, 16, 1}, false, warp_size);
  Value* x = layout.coordinate(b, 0);
  Value* y = layout.coordinate(b, 1);
  const Uniformity uniformity(finish(), {layout.lanes});
  EXPECT_EQ(uniformity.shape(x).stride, 1);
  EXPECT_TRUE(uniformity.shape(y).is_uniform());
}

TEST_F(Passes, ACounterIsUniformInsideADivergentLoopButNotAfterIt) {
  Value* inside = nullptr;
  Value* after = b.loop({b.int64(0)}, [&](Op& loop, const Values& state) {
    inside = state[0];
    b.exit_if(b.lt(thread(), inside), loop, state);
    return Values{b.add(inside, 1)};
  })[0];
  const Uniformity uniformity(finish(), {layout.lanes});
  EXPECT_TRUE(uniformity.shape(inside).is_uniform());
  EXPECT_TRUE(uniformity.shape(after).is_varying);
  EXPECT_TRUE(uniformity.is_divergent(*after->op));
}

TEST_F(Passes, GangsHoldEveryThreadOnce) {
  for (const Dim3& block :
       {Dim3{7, 5, 3}, Dim3{20, 1, 1}, Dim3{1, 100, 2}, Dim3{2, 3, 5}, Dim3{48, 3, 1}}) {
    for (const bool needs_whole_warps : {false, true}) {
      layout = GangLayout::choose(block, needs_whole_warps, warp_size);
      std::multiset<Dim3> seen;
      for (int64_t gang = 0; gang < layout.gangs(); ++gang) {
        const Int128 mask =
            layout.occupied_lanes(b, b.constant(DType::Int32, gang), layout.threads(b))->integer();
        for (int lane = 0; lane < layout.lanes; ++lane)
          if ((mask >> lane & 1) != 0)
            seen.insert(layout.thread_at(gang * layout.lanes + lane, block));
      }
      EXPECT_EQ(std::ssize(seen), volume(block));
      EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), seen.size());
      EXPECT_EQ(*seen.rbegin(), (Dim3{block[0] - 1, block[1] - 1, block[2] - 1}));
    }
  }
}

TEST_F(Passes, OnlyWhatCannotBeRecomputedCrossesABarrier) {
  Value* index = b.add(thread(), 1);
  Value* loaded = load(index);
  barrier();
  barrier();
  store(index, loaded);

  const Phases phases = split_into_phases(finish());
  ASSERT_EQ(phases.size(), 3);
  EXPECT_EQ(count(*phases[0].function, Opcode::Save), 1);
  EXPECT_EQ(count(*phases[1].function, Opcode::Save), 0);
  EXPECT_EQ(count(*phases[2].function, Opcode::Restore), 1);
}

TEST_F(Passes, AUniformBarrierLoopRunsInLockstepWithOneCounter) {
  b.count(0, size, [&](Value* step) {
    b.when(b.lt(thread(), step), [&] { store(thread(), step); });
    barrier();
  });
  const BlockConvergence convergence(split_into_phases(finish()));
  EXPECT_TRUE(convergence.is_lockstep);
  EXPECT_EQ(convergence.uniform_slots.size(), 1);
}

TEST_F(Passes, AnEarlyReturnKeepsAGangTogether) {
  b.exit_if(b.le(size, thread()), kernel.root());
  barrier();
  const Phases phases = split_into_phases(finish());
  EXPECT_FALSE(BlockConvergence(phases).is_lockstep);
  EXPECT_TRUE(GangConvergence(phases, layout.lanes).waits_as_one);
}

TEST_F(Passes, ADivergentBarrierSplitsAGang) {
  b.when(b.lt(thread(), size), [&] { barrier(); });
  barrier();
  EXPECT_FALSE(GangConvergence(split_into_phases(finish()), layout.lanes).waits_as_one);
}

TEST_F(Passes, ShufflesConvergeUnlessOtherLanesCanReachOne) {
  const auto shuffle = [&] {
    b.emit(Opcode::Shuffle, DType::Int64, {b.uint32(-1), size, b.constant(DType::Int32, 0)});
  };
  shuffle();
  b.when(b.lt(thread(), 5), shuffle);
  EXPECT_TRUE(warp_calls_converge(finish(), warp_size));
  kernel.root().body().ops.pop_back();
  shuffle();
  EXPECT_FALSE(warp_calls_converge(finish(), warp_size));
}

TEST_F(Passes, ProgressionsBecomeWholeVectorAccesses) {
  Value* i = b.add(thread(), load(b.int64(0)));
  Value* narrow = b.convert(b.convert(i, DType::Int32), DType::Int64);
  Value* sum = load(i);
  for (Value* index : {b.min(i, size), b.floor_mod(i, size), narrow}) sum = b.add(sum, load(index));
  store(i, sum);

  const FunctionPtr gang = vectorized();
  int vector_loads = 0;
  walk(gang->root(), [&](const Op& op) {
    if (op.opcode == Opcode::Load && op.result()->type.is_vector() &&
        !allocation_of(op.operands[0]))
      ++vector_loads;
  });
  EXPECT_EQ(vector_loads, 4);
  EXPECT_EQ(count(*gang, Opcode::LoadStrided), 0);
}

} // namespace
} // namespace ws::cpu
