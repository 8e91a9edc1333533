// `setp`, `set`, `selp` and `testp`.

#include "interpreters/ptx/statement.h"

#include <cmath>

namespace interpreter::ptx {
namespace {

// A relation is the set of outcomes in which it holds.
constexpr u32 less = 1;
constexpr u32 equal = 2;
constexpr u32 greater = 4;
constexpr u32 unordered = 8;

template <typename Number> u32 outcome(Number a, Number b) {
  return a < b ? less : a == b ? equal : a > b ? greater : unordered;
}

u32 relation_of(Statement& s) {
  constexpr auto relations = std::to_array<std::pair<std::string_view, u32>>({
      {"eq", equal},
      {"ne", less | greater},
      {"lt", less},
      {"le", less | equal},
      {"gt", greater},
      {"ge", greater | equal},
  });
  for (const auto& [name, outcomes] : relations) {
    if (s.take(name)) return outcomes;
    if (s.take(std::string(name) + "u")) return outcomes | unordered;
  }
  if (s.take("num")) return less | equal | greater;
  if (s.take("nan")) return unordered;
  refuse("unknown comparison");
}

struct Comparison {
  Comparison(Statement& s, Type type)
      : relation(relation_of(s)), type(type), format(type.format()), flushes(s.take("ftz")) {}

  bool operator()(u64 a, u64 b) const {
    if (!type.is_float()) return (relation & outcome(type.integer()(a), type.integer()(b))) != 0;
    const auto read = [&](u64 x) { return format.value(flushes ? format.flushed(x) : x); };
    return (relation & outcome(read(a), read(b))) != 0;
  }

  u32 relation;
  Type type;
  Format format;
  bool flushes;
};

Step set_predicate(Statement& s) {
  const Comparison holds(s, s.type());
  if (!s.type().is_pair) return elementwise<2>(s, holds);
  return [holds, results = s.operand(0).parts, a = s.single(1), b = s.single(2)](Warp& warp,
                                                                                 u32 lanes) {
    for_each_lane(lanes, [&](u32 lane) {
      for (size_t at = 0; at < results.size(); ++at)
        warp[results[at]][lane] = holds(warp[a][lane] >> 16 * at, warp[b][lane] >> 16 * at) ? 1 : 0;
    });
  };
}

Step set_number(Statement& s) {
  if (s.type(1).is_pair) return nullptr;
  const u64 truth = s.type().is_float() ? s.type().format().encoded(1) : ones(64);
  return elementwise<2>(s, [truth, holds = Comparison(s, s.type(1))](u64 a, u64 b) {
    return holds(a, b) ? truth : 0;
  });
}

Step test_class(Statement& s) {
  const std::string_view test = s.take_one({"finite", "infinite", "number", "notanumber"});
  return elementwise<1>(s, [test, format = s.type().format()](u64 bits) {
    const double x = format.value(bits);
    if (test == "finite") return std::isfinite(x);
    return test == "infinite" ? std::isinf(x) : std::isnan(x) == (test == "notanumber");
  });
}

} // namespace

Step decode_comparison(Statement& s) {
  if (s.name == "setp") return set_predicate(s);
  if (s.name == "set") return set_number(s);
  if (s.name == "testp") return test_class(s);
  if (s.name != "selp") return nullptr;
  return elementwise<3>(s, [](u64 a, u64 b, u64 picks_a) { return has_bit(picks_a, 0) ? a : b; });
}

} // namespace interpreter::ptx
