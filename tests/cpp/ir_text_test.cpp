// The parser, and what the verifier allows at each stage.

#include "ir/errors.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"

#include <gmock/gmock.h>

namespace ws::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string with_body(const std::string& body) {
  return "function f(%0: pointer, %1: int64) ^0 {\n  " + body + "\n  Exit ^0\n}\n";
}

TEST(Parser, ReadsBackWhatIsPrinted) {
  for (const char* op :
       {"%2: complex64x4 = Permute<3, 0, 7, 7> %1, %1", "Store %0, float32(-0)",
        "Store %0, float64(5e-324)", "Store %0, float16(-inf)", "Store pointer(0), true",
        "Store %0, uint64(18446744073709551615)", "Store %0, -9223372036854775808",
        "%2: int8 = Load.bytes %0[uint64(1) of %1 by 8, -1 of 3 by %1] in_bounds lane 5 \"é[...]\"",
        R"(%2: int64 = Atomic.cas %0[%1 of %1 by 8], 0, 1 "a \" // b")",
        "%2: pointer = Address shared0[4 x 8] zeroed", "Save.12 %1", "Fence.block"})
    EXPECT_EQ(print(*parse(with_body(op)).kernel), with_body(op));
}

TEST(Parser, FindsRangesAndFoldsNothing) {
  const Module module = parse("// Any names.\r\nfunction \"<lambda>\"() ^all {\r\n\t%t: int32 = "
                              "ThreadIdx.z\r\n%same: int32 = Add %t, 0\r\nExit ^all %same\r\n}");
  EXPECT_EQ(module.kernel->name(), "<lambda>");
  EXPECT_TRUE(contains(module.kernel->root(), Opcode::Add));
  EXPECT_TRUE(module.kernel->root().result()->range.within(0, 63));
}

TEST(Parser, NamesTheLineOfAnError) {
  const std::map<std::string, std::string> problems{
      {"Jump", "there is no op named 'Jump'"},
      {"Store %0, %9", "%9 is not defined"},
      {"Exit ^7", "^7 is not defined"},
      {"%2: int33 = Load %0", "expected a type, not 'int33'"},
      {"Store %0, 1.5", "expected a value, not '1.5'"},
      {"Fence.galaxy", "expected a known kind of this op, not 'Fence.galaxy'"},
      {"%2: int64 = Add %1", "Add takes 2 operands"},
      {"%2: int64 = Load %0[1 of 2]", "expected 'by', not ']'"},
      {"%2: pointer = Address heap0[1 x 1]", "heap0 is no kind of memory"},
      {"Loop ^1 0 as (%2: int32) {", "the types that are declared are not those that are given"}};
  for (const auto& entry : problems)
    EXPECT_THAT([&] { parse(with_body(entry.first)); },
                ThrowsMessage<std::invalid_argument>("line 2 of the IR: " + entry.second));
}

TEST(Parser, RefusesTextThatIsCutShort) {
  const std::string whole = with_body("If ^1 true {\n Exit ^1\n } else {\n Store %0, 1 \"a\"\n }");
  for (size_t length = 0; length < whole.size() - 1; ++length)
    EXPECT_THROW(parse(whole.substr(0, length)), std::invalid_argument) << length;
}

TEST(Verifier, KnowsWhatIsLegalAtEachStage) {
  using enum Stage;
  struct Example {
    const char* op;
    Stage legal;
    Stage illegal;
    const char* problem;
  };
  for (const Example& example : std::initializer_list<Example>{
           {"%2: int32 = ThreadIdx.x", GpuEntry, Gang, "is not legal"},
           {"%2: int32 = BlockIdx.x", Vector, CpuEntry, "is not legal"},
           {"Barrier", Gang, Phase, "is not legal"},
           {"Yield", Thread, GpuEntry, "is not legal"},
           {"GridSync", Source, Gang, "is not legal"},
           {"Print %1", Thread, GpuEntry, "is not legal"},
           {"Park.1 uint32(1)", WavefrontPhase, Thread, "is not legal"},
           {"SyncWarp uint32(1)", Phase, Vector, "is not legal"},
           {"Store %0[1 of %1 by 8], 1", Vector, CpuEntry, "still has indices"},
           {"%2: int64x8 = Load %0", Vector, GpuEntry, "gives a vector"},
           {"%2: pointer = Address local0[1 x 8]", Thread, Gang,
            "names memory that should have been placed"}}) {
    const Module module = parse(with_body(example.op));
    verify(*module.kernel, example.legal);
    EXPECT_THAT(
        [&] { verify(*module.kernel, example.illegal); },
        ThrowsMessage<InternalError>(HasSubstr(std::string(example.problem) + " at the stage " +
                                               std::string(name_of(example.illegal)))));
  }
}

} // namespace
} // namespace ws::ir
