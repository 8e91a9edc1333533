#include "builtins/builtin.h"

#include <warpsmith/threefry.h>

namespace ws::builtins {
namespace {

Value threefry(const Context& context, const Arguments& arguments) {
  const auto word = [&](size_t at) {
    return context.term(context.integer(arguments[at], "a key or a counter"), DType::UInt32);
  };
  const std::array key{word(0), word(1)};
  const auto [a, b] = warpsmith::detail::threefry(key, {word(2), word(3)});
  return Tuple{{Scalar{a.value(), {DType::UInt32}}, Scalar{b.value(), {DType::UInt32}}}};
}

} // namespace

void add_threefry(BuiltinTable& table) {
  add_intrinsic(
      table, "threefry2x32", {"k0", "k1", "c0", "c1"}, threefry,
      "The two uint32 that Threefry makes of a key and a counter. Also `random.threefry2x32`.");
}

} // namespace ws::builtins
