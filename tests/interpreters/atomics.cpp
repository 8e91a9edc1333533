#include "interpreters/atomics.h"

#include "interpreters/fault.h"

#include <map>

namespace interpreter {

Update integer_update(std::string_view name, Integer type) {
  static const std::map<std::string_view, i128 (*)(i128, i128, i128)> updates{
      {"add", [](i128 old, i128 x, i128) { return old + x; }},
      {"sub", [](i128 old, i128 x, i128) { return old - x; }},
      {"and", [](i128 old, i128 x, i128) { return old & x; }},
      {"or", [](i128 old, i128 x, i128) { return old | x; }},
      {"xor", [](i128 old, i128 x, i128) { return old ^ x; }},
      {"min", [](i128 old, i128 x, i128) { return std::min(old, x); }},
      {"max", [](i128 old, i128 x, i128) { return std::max(old, x); }},
      {"exch", [](i128, i128 x, i128) { return x; }},
      {"cas", [](i128 old, i128 x, i128 expected) { return old == expected ? x : old; }},
      {"inc", [](i128 old, i128 x, i128) { return old >= x ? 0 : old + 1; }},
      {"dec", [](i128 old, i128 x, i128) { return old == 0 || old > x ? x : old - 1; }}};
  const auto found = updates.find(name);
  if (found == updates.end()) refuse("unknown atomic operation");
  return [update = found->second, type](u64 old, u64 x, u64 expected) {
    return static_cast<u64>(update(type(old), type(x), type(expected)));
  };
}

Update float_update(std::string_view name, Format format, bool flushes) {
  static const std::map<std::string_view, double (*)(double, double)> updates{
      {"add", [](double old, double x) { return old + x; }}, {"min", minimum}, {"max", maximum}};
  const auto found = updates.find(name);
  if (found == updates.end()) refuse("unknown atomic operation");
  return [update = found->second, format, flushes](u64 old, u64 x, u64) {
    const auto seen = [&](u64 bits) { return flushes ? format.flushed(bits) : bits; };
    return seen(format.encoded(update(format.value(seen(old)), format.value(seen(x)))));
  };
}

} // namespace interpreter
