// The builder, its folding and ranges, the printer and the verifier.

#include "ir/builder.h"
#include "ir/errors.h"
#include "ir/printer.h"
#include "ir/verifier.h"

#include <gmock/gmock.h>

#include <random>

namespace ws::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Ir : public testing::Test {
protected:
  Value* parameter(Type type) { return function.add_parameter(function.root().body(), type); }

  void expect_invalid(const std::string& problem) {
    EXPECT_THAT([&] { verify(function, Stage::Thread); },
                ThrowsMessage<InternalError>(HasSubstr(problem)));
  }

  Function function{"f"};
  Builder b{function};
};

TEST_F(Ir, PrintsStructuredControlFlow) {
  Value* limit = parameter(DType::Int32);
  const Values results = b.loop({b.constant(DType::Int32, 1)}, [&](Op& loop, const Values& state) {
    b.exit_if(b.lt(limit, state[0]), loop, state);
    return Values{b.mul(state[0], 3)};
  });
  b.exit(function.root(), results);
  verify(function, Stage::Thread);
  EXPECT_EQ(print(function), R"(function f(%0: int32) ^0 {
  %1: int32 = Loop ^1 int32(1) as (%2: int32) {
    %3: bool = Lt %0, %2
    If ^2 %3 {
      Exit ^1 %2
    } else {
      Exit ^2
    }
    %4: int32 = Mul %2, 3
    Repeat %4
  }
  Exit ^0 %1
}
)");
}

TEST_F(Ir, FoldsConstantsAsPythonWould) {
  EXPECT_TRUE(b.floor_div(b.int64(-7), 2)->is(-4));
  EXPECT_TRUE(b.floor_mod(b.int64(7), -3)->is(-2));
  EXPECT_TRUE(b.floor_div(b.int64(7), 0)->is(0));
  EXPECT_TRUE(b.add(b.constant(DType::Int8, 127), 1)->is(-128));
  EXPECT_TRUE(b.shr(b.int64(-1), 200)->is(-1));
  EXPECT_TRUE(b.convert(b.real(DType::Float32, 3e9), DType::Int32)->is(2147483647));
}

TEST_F(Ir, FoldsByRange) {
  Value* small = b.assume(parameter(DType::Int64), 0, 15);
  EXPECT_TRUE(b.lt(b.mul(small, 2), 31)->is(1));
  EXPECT_FALSE(b.lt(b.mul(small, 2), 30)->is_constant());
  EXPECT_EQ(b.floor_mod(small, 100), small);
  EXPECT_EQ(b.convert(b.convert(small, DType::Int8), DType::Int64), small);
}

TEST_F(Ir, LeavesFloatArithmeticAlone) {
  Value* x = parameter(DType::Float32);
  EXPECT_NE(b.add(x, 0), x);
  EXPECT_FALSE(b.eq(x, x)->is_constant());
}

TEST_F(Ir, SharesValuesOnlyWhereTheyAreVisible) {
  Value* x = parameter(DType::Int32);
  Value* outer = b.add(x, 1);
  Value* inner = nullptr;
  b.when(parameter(DType::Bool), [&] {
    EXPECT_EQ(b.add(x, 1), outer);
    inner = b.add(x, 2);
  });
  EXPECT_NE(b.add(x, 2), inner);
}

TEST_F(Ir, RangesHoldEveryResult) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (const DType dtype : {DType::Int8, DType::UInt8}) {
    for (int trial = 0; trial < 200; ++trial) {
      const auto random_operand = [&] {
        const Int128 low = wrap_to(dtype, random() % (trial % 2 == 0 ? 256 : 8));
        return b.assume(parameter(dtype), low, std::min(max_of(dtype), low + random() % 12));
      };
      Value* x = random_operand();
      Value* y = random_operand();
      for (const Opcode opcode :
           {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::FloorDiv, Opcode::FloorMod, Opcode::And,
            Opcode::Or, Opcode::Xor, Opcode::Shl, Opcode::Shr, Opcode::Min, Opcode::Max, Opcode::Eq,
            Opcode::Lt, Opcode::Le}) {
        const Range range = b.binary(opcode, x, y)->range;
        for (Int128 i = x->range.low; i <= x->range.high; ++i)
          for (Int128 j = y->range.low; j <= y->range.high; ++j)
            ASSERT_TRUE(
                b.binary(opcode, b.constant(dtype, i), j)->range.within(range.low, range.high))
                << info(opcode).name;
      }
    }
  }
}

TEST_F(Ir, RefusesAMissingTerminator) { expect_invalid("no terminator"); }

TEST_F(Ir, RefusesMixedTypes) {
  b.exit(function.root(), {b.add(parameter(DType::Int32), parameter(DType::Int64))});
  expect_invalid("Add in f has operands or results of the wrong type");
}

TEST_F(Ir, RefusesAValueOutsideItsRegion) {
  Value* inner = nullptr;
  Value* x = parameter(DType::Int32);
  b.when(b.lt(x, 0), [&] { inner = b.add(x, 1); });
  b.exit(function.root(), {inner});
  expect_invalid("not visible");
}

TEST_F(Ir, RefusesAnExitToAClosedOp) {
  Op* scope = b.open(Opcode::Scope);
  b.inside(scope->body(), [&] { b.exit(*scope); });
  b.exit(*scope);
  expect_invalid("does not enclose it");
}

TEST_F(Ir, RefusesARepeatOutsideALoop) {
  b.repeat({});
  expect_invalid("does not end a loop's body");
}

} // namespace
} // namespace ws::ir
