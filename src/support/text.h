#pragma once

#include <sstream>
#include <string>
#include <string_view>

namespace ws {

/// The parts, streamed one after another.
template <typename... Parts> std::string concat(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

/// `describe(item)` for each item, separated by commas.
template <typename Items, typename Describe>
std::string comma_separated(const Items& items, Describe describe) {
  std::string text;
  std::string_view separator;
  for (const auto& item : items) {
    text += separator;
    text += describe(item);
    separator = ", ";
  }
  return text;
}

/// The items as Python prints a tuple.
template <typename Items, typename Describe>
std::string tuple_text(const Items& items, Describe describe) {
  return concat("(", comma_separated(items, describe), items.size() == 1 ? ",)" : ")");
}

/// "1 axis", "2 axes".
inline std::string counted(size_t count, std::string_view one, std::string_view many) {
  return concat(count, " ", count == 1 ? one : many);
}

} // namespace ws
