#include "loader/kernel_module.h"

#include <fstream>
#include <gmock/gmock.h>

namespace ws::loader {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string stored_module() {
  std::ifstream file(WARPSMITH_TEST_DATA "/module_v1.bin", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(ModuleFormat, Version1StillOpensWhole) {
  const KernelModule module = read_module(write_module(read_module(stored_module())));
  EXPECT_EQ(module.architecture, "sm_90");
  EXPECT_THAT(module.code, HasSubstr(".entry " + module.entry));
  EXPECT_EQ(module.layout.block, (Dim3{64, 2, 1}));
  EXPECT_TRUE(module.takes_report_memory);
  ASSERT_EQ(module.prints.size(), 1);
  EXPECT_THAT(module.prints[0].value_types, testing::ElementsAre(DType::Float32));
  ASSERT_EQ(module.faults.size(), 2);
  EXPECT_THAT(module.faults[1].where, HasSubstr("line 3"));
  EXPECT_EQ(module.faults[1].message->exception_name, "KeyError");
}

TEST(ModuleFormat, EveryTruncationAndChangedByteIsRefused) {
  const std::string whole = stored_module();
  ASSERT_FALSE(whole.empty());
  for (size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THROW(read_module(whole.substr(0, at)), std::invalid_argument) << at;
    std::string changed = whole;
    changed[at] ^= 0x10;
    EXPECT_THROW(read_module(changed), std::invalid_argument) << at;
  }
}

TEST(ModuleFormat, ALaterVersionIsNamed) {
  std::string later = stored_module();
  later.at(std::string_view("warpsmith module").size()) = 99;
  EXPECT_THAT([&] { read_module(later); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("has format 99")));
}

} // namespace
} // namespace ws::loader
