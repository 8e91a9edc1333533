// From IR to running code and to PTX.

#include "abi/reports.h"
#include "compiler/build_module.h"
#include "ir/rewriter.h"
#include "kernel_fixture.h"
#include "loader/loaded_kernel.h"
#include "loader/report_text.h"
#include "runtime/cpu_device.h"

#include <gmock/gmock.h>

namespace ws::compiler {
namespace {

using namespace ir;
using testing::HasSubstr;

TypedCode typed(const Function& function) { return TypedCode(rewritten<Rewriter>(function)); }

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

  static void launch(const Function& function, int64_t threads, int lanes,
                     std::vector<uint64_t> words) {
    std::string printed;
    compiler::load(build_module(typed(function), {.max_lanes = lanes}, {{threads, 1, 1}}, "cpu"),
                   runtime::cpu_device())
        ->launch({{1, 1, 1}, {threads, 1, 1}}, words, runtime::Stream(runtime::cpu_device()),
                 printed);
  }

  std::vector<int64_t> run(std::vector<int64_t> numbers, int64_t threads, int lanes) {
    launch(kernel, threads, lanes, {reinterpret_cast<uint64_t>(numbers.data()), numbers.size()});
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
  EXPECT_THAT([&] { run({1, 2, 3}, 32, 32); }, testing::ThrowsMessage<loader::KernelFault>(
                                                   "index 3 is out of bounds for an array of shape "
                                                   "(3,), in thread (3, 0, 0) of block (0, 0, 0)"));
}

TEST_F(Compiler, WhatAGpuRunsUnderDebugRecordsTheFaultAndGoesOn) {
  const GpuProgram program = lower_for_gpu(typed(kernel), {.debug = true}, {"sm_90"});
  std::vector<int64_t> numbers{1, 2, 3};
  ReportHeader header{};
  launch(*program.kernel, 4, 1,
         {reinterpret_cast<uint64_t>(numbers.data()), numbers.size(),
          reinterpret_cast<uint64_t>(&header)});
  ASSERT_EQ(header.has_fault, 1);
  EXPECT_EQ(loader::fault_text(program.reports.faults.at(header.fault.site), header.fault.values),
            "index 3 is out of bounds for an array of shape (3,)");
  EXPECT_EQ(header.fault.position, 3);
  EXPECT_THAT(numbers, testing::ElementsAre(3, 2, 1));
}

TEST(Architectures, AnUnknownGpuGetsTheNewestOlderOne) {
  EXPECT_EQ(codegen::architecture_for("sm_90"), "sm_90");
  EXPECT_EQ(codegen::architecture_for("sm_88"), "sm_87");
  EXPECT_EQ(codegen::architecture_for("sm_150"), "sm_121");
  EXPECT_EQ(codegen::architecture_for("gfx942"), "gfx942");
  for (const char* unsupported : {"sm_61", "gfx1030"})
    EXPECT_THAT([&] { codegen::architecture_for(unsupported); },
                testing::ThrowsMessage<codegen::ToolchainError>(HasSubstr("compiles for sm_70")));
}

TEST_F(Compiler, EmitsPtxFromTheSameIr) {
  const std::string ptx = generate_for_gpu(
      lower_for_gpu(typed(kernel), {}, {"sm_90", Dim3{64, 2, 1}}), codegen::Output::Assembly);
  for (const char* expected : {".entry ws_kernel(", ".reqntid 64, 2, 1", "%tid.x", "barrier.sync"})
    EXPECT_THAT(ptx, HasSubstr(expected));
}

} // namespace
} // namespace ws::compiler
