#include "support/settings.h"

#include "support/text.h"

#include <charconv>
#include <cstdlib>
#include <stdexcept>

namespace ws {

std::string_view text_from_environment(const char* name) {
  const char* given = std::getenv(name);
  return given ? given : "";
}

std::optional<int> count_from_environment(const char* name, int limit) {
  const std::string_view text = text_from_environment(name);
  if (text.empty()) return std::nullopt;
  int count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1 ||
      count > limit)
    throw std::invalid_argument(concat(name, " must be a whole number from 1 to ", limit));
  return count;
}

} // namespace ws
