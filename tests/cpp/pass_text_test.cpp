// Runs the cases in tests/passes, whose README gives their format.

#include "ir/parser.h"
#include "ir_patterns.h"
#include "pass_table.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace ws::tests {
namespace {

namespace fs = std::filesystem;

struct Case {
  std::string pass;
  std::string title;
  Dim3 block{64, 1, 1};
  std::string option = {};
  std::string kernel = {};
  std::string filling = {};
  std::vector<std::string> expected = {}; ///< Empty if the pass has to decline.

  std::string input() const {
    constexpr std::string_view gap = "$\n";
    const size_t at = kernel.find(gap);
    return at == std::string::npos ? kernel : std::string(kernel).replace(at, gap.size(), filling);
  }
};

// NOLINTNEXTLINE(readability-identifier-naming)
void PrintTo(const Case& given, std::ostream* out) { *out << given.pass << ": " << given.title; }

void read_cases(const fs::path& path, std::vector<Case>& cases) {
  std::ifstream file(path);
  std::string kernel;
  bool is_in_kernel = false;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string word;
    std::string rest;
    std::getline(words >> word >> std::ws, rest);
    if (word == "function" && !std::exchange(is_in_kernel, true)) kernel.clear();
    if (word == "case") {
      cases.push_back({.pass = path.stem(), .title = rest, .kernel = kernel});
      is_in_kernel = false;
    } else if (is_in_kernel) {
      kernel += line + "\n";
    } else if (word == "block") {
      Dim3& block = cases.back().block;
      std::istringstream(rest) >> block[0] >> block[1] >> block[2];
    } else if (word == "option") {
      cases.back().option = rest;
    } else if (word == ">") {
      cases.back().expected.push_back(rest);
    } else if (!word.empty() && word != "//") {
      cases.back().filling += line + "\n";
    }
  }
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& [name, runner] : pass_table())
    read_cases(fs::path(WARPSMITH_PASS_CASES) / (name + ".ir"), cases);
  return cases;
}

class PassText : public testing::TestWithParam<Case> {};

TEST_P(PassText, GivesWhatIsExpected) {
  const Case& given = GetParam();
  const ir::Module module = ir::parse(given.input());
  const std::optional<std::string> result =
      pass_table().at(given.pass)({*module.kernel, given.block, given.option});
  ASSERT_EQ(given.title.starts_with("declines"), given.expected.empty());
  ASSERT_EQ(result.has_value(), !given.expected.empty()) << result.value_or("It declined.");
  EXPECT_EQ(mismatch(result.value_or(""), given.expected), "") << result.value_or("");
}

INSTANTIATE_TEST_SUITE_P(, PassText, testing::ValuesIn(all_cases()), [](const auto& given) {
  std::string name = given.param.pass + "_" + given.param.title;
  std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
});

TEST(PassCases, EveryFileHasItsPassAndEveryPassFires) {
  for (const fs::directory_entry& entry : fs::directory_iterator(WARPSMITH_PASS_CASES))
    EXPECT_TRUE(entry.path().extension() != ".ir" || pass_table().contains(entry.path().stem()))
        << entry.path();
  const std::vector<Case> cases = all_cases();
  for (const auto& entry : pass_table())
    EXPECT_TRUE(std::ranges::any_of(cases, [&](const Case& given) {
      return given.pass == entry.first && !given.expected.empty();
    })) << entry.first;
}

TEST(IrPatterns, NamesAreBoundAndLinesAreInOrder) {
  const std::string text = "%1: int32 = Add %0, 1\n  %2: int32 = Mul %1, %0\n";
  EXPECT_EQ(mismatch(text, {"%a = Add %x, 1", "%b: int32 = Mul %a, ...", "no ...Sub..."}), "");
  EXPECT_NE(mismatch(text, {"%a = Add %x, 1", "%b = Mul %x, %a"}), "");
  EXPECT_NE(mismatch(text, {"%a = Add %x, 1", "%b = Mul %a, %other"}), "");
  EXPECT_NE(mismatch(text, {"... Mul ...", "... Add ..."}), "");
  EXPECT_NE(mismatch(text, {"%a = Add %x"}), "");
  EXPECT_NE(mismatch(text, {"no ...Mul..."}), "");
}

} // namespace
} // namespace ws::tests
