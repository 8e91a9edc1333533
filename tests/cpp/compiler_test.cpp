// From IR to running code and to PTX.

#include "compiler/cpu_kernel.h"
#include "kernel_fixture.h"

#include <gmock/gmock.h>

namespace ws::compiler {
namespace {

using namespace ir;
using testing::HasSubstr;

/// Reverses an array of one element for each thread.
class Compiler : public KernelTest {
protected:
  Compiler() {
    Value* thread = position(Opcode::ThreadIdx);
    Value* mine = load(thread);
    barrier();
    store(b.sub(-1, thread), mine);
    finish();
  }

  std::vector<int64_t> run(std::vector<int64_t> numbers, int64_t threads, int lanes) {
    const std::array<uint64_t, 2> arguments{reinterpret_cast<uint64_t>(numbers.data()),
                                            numbers.size()};
    CpuKernel(kernel, {.max_lanes = lanes}, {threads, 1, 1})
        .launch({{1, 1, 1}, {threads, 1, 1}}, arguments.data());
    return numbers;
  }
};

TEST_F(Compiler, RunsAtEveryGangWidth) {
  std::vector<int64_t> numbers(61);
  for (int64_t& number : numbers) number = &number - numbers.data();
  for (const int lanes : {1, 4, 8, 16, 32})
    EXPECT_EQ(run(numbers, 61, lanes), std::vector(numbers.rbegin(), numbers.rend())) << lanes;
}

TEST_F(Compiler, ReportsAFault) {
  EXPECT_THAT([&] { run({1, 2, 3}, 32, 32); },
              testing::ThrowsMessage<KernelFault>("index 3 is out of bounds for an array of shape "
                                                  "(3,), in thread (3, 0, 0) of block (0, 0, 0)"));
}

TEST_F(Compiler, EmitsPtxFromTheSameIr) {
  const std::string ptx =
      compile_for_gpu(kernel, Options{}, {"sm_90", Dim3{64, 2, 1}}, codegen::Output::Assembly);
  for (const char* expected : {".entry ws_kernel(", ".reqntid 64, 2, 1", "%tid.x", "barrier.sync"})
    EXPECT_THAT(ptx, HasSubstr(expected));
}

} // namespace
} // namespace ws::compiler
