// The Threefry-2x32 block function of 20 rounds, from Salmon et al., "Parallel Random Numbers: As
// Easy as 1, 2, 3".

#include "builtins/builtin.h"

namespace ws::builtins {
namespace {

using ir::Term;

constexpr std::array rotations{13, 15, 26, 6, 17, 29, 16, 24};
constexpr uint32_t key_parity = 0x1BD11BDA;
constexpr int injections = 5;
constexpr int rounds_between_injections = 4;

Value threefry(const Context& context, const Arguments& arguments) {
  const auto word = [&](size_t at) {
    return context.term(context.integer(arguments[at], "a key or a counter"), DType::UInt32);
  };
  const std::array key{word(0), word(1), word(0) ^ word(1) ^ key_parity};
  Term a = word(2) + key[0];
  Term b = word(3) + key[1];
  for (int round = 0, injection = 1; injection <= injections; ++injection) {
    for (; round < injection * rounds_between_injections; ++round) {
      const int distance = rotations.at(round % rotations.size());
      a = a + b;
      b = ((b << distance) | (b >> (32 - distance))) ^ a;
    }
    a = a + key.at(injection % key.size());
    b = b + (key.at((injection + 1) % key.size()) + injection);
  }
  return Tuple{{Scalar{a.value(), {DType::UInt32}}, Scalar{b.value(), {DType::UInt32}}}};
}

} // namespace

void add_threefry(BuiltinTable& table) {
  add_intrinsic(
      table, "threefry2x32", {"k0", "k1", "c0", "c1"}, threefry,
      "The two uint32 that Threefry makes of a key and a counter. Also `random.threefry2x32`.");
}

} // namespace ws::builtins
