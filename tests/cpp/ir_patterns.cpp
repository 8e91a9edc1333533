#include "ir_patterns.h"

#include <algorithm>
#include <map>
#include <span>
#include <sstream>

namespace ws::tests {
namespace {

using Names = std::map<std::string_view, std::string_view>;
using Lines = std::span<const std::string>;

constexpr std::string_view negation = "no ";

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" ,:[]()", 1));
  text.remove_prefix(word.size());
  return word;
}

bool bind(Names& names, std::string_view name, std::string_view found) {
  if (names.contains(name)) return names[name] == found;
  if (std::ranges::count(names, found, &Names::value_type::second) > 0) return false;
  return names[name] = found, true;
}

bool matches(std::string_view pattern, std::string_view line, Names& names) {
  if (pattern.starts_with("...")) {
    for (size_t skipped = 0; skipped <= line.size(); ++skipped)
      if (Names tried = names; matches(pattern.substr(3), line.substr(skipped), tried))
        return names = tried, true;
    return false;
  }
  if (pattern.empty() || line.empty() || pattern[0] != line[0]) return pattern == line;
  if (pattern[0] != '%' && pattern[0] != '^')
    return matches(pattern.substr(1), line.substr(1), names);
  const std::string_view name = take_word(pattern);
  if (!bind(names, name, take_word(line))) return false;
  if (line.starts_with(": ") && !pattern.starts_with(':')) line.remove_prefix(1), take_word(line);
  return matches(pattern, line, names);
}

/// How many of the patterns can be matched in turn, trying every line for each.
size_t most_matched(Lines patterns, Lines lines, const Names& names) {
  size_t most = 0;
  for (size_t at = 0; at < lines.size() && most < patterns.size(); ++at)
    if (Names tried = names; matches(patterns[0], lines[at], tried))
      most = std::max(most, 1 + most_matched(patterns.subspan(1), lines.subspan(at + 1), tried));
  return most;
}

} // namespace

std::string mismatch(const std::string& text, const std::vector<std::string>& expected) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in >> std::ws, line);) lines.push_back(line);

  std::vector<std::string> wanted;
  for (const std::string& pattern : expected) {
    if (!pattern.starts_with(negation)) wanted.push_back(pattern);
    else if (most_matched(std::vector{pattern.substr(negation.size())}, lines, {}) > 0)
      return "expected " + pattern;
  }
  const size_t matched = most_matched(wanted, lines, {});
  return matched < wanted.size() ? "found no line for " + wanted[matched] : "";
}

} // namespace ws::tests
