#include "frontend/nearest_name.h"

#include <algorithm>
#include <numeric>

namespace ws::frontend {
namespace {

constexpr size_t max_length = 64;

/// The least number of letters to add, drop or change, and of neighbours to swap. Case is ignored.
size_t edit_distance(const std::string& a, const std::string& b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(table[0].begin(), table[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    table[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t& cost = table[i][j];
      cost = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                       table[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
        cost = std::min(cost, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

} // namespace

std::string suggest_name(const std::string& given, const std::vector<std::string>& names) {
  std::string suggestion;
  size_t too_far = given.size() / 3 + 1;
  for (const std::string& name : names) {
    if (name == given || std::max(name.size(), given.size()) > max_length) continue;
    if (const size_t distance = edit_distance(given, name); distance < too_far) {
      too_far = distance;
      suggestion = "Did you mean '" + name + "'? ";
    }
  }
  return suggestion;
}

} // namespace ws::frontend
