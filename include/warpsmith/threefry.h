// The Threefry-2x32 block function of 20 rounds, from Salmon et al., "Parallel Random Numbers: As
// Easy as 1, 2, 3". Kernels and the host share this one definition.
#pragma once

#include <array>
#include <cstdint>

namespace warpsmith {

namespace detail {

template <typename Word>
constexpr std::array<Word, 2> threefry(const std::array<Word, 2>& key,
                                       const std::array<Word, 2>& counter) {
  constexpr std::array rotations{13, 15, 26, 6, 17, 29, 16, 24};
  constexpr uint32_t parity = 0x1BD11BDA;
  constexpr uint32_t injections = 5;
  constexpr uint32_t rounds_between_injections = 4;

  const std::array<Word, 3> schedule{key[0], key[1], key[0] ^ key[1] ^ parity};
  Word a = counter[0] + key[0];
  Word b = counter[1] + key[1];
  for (uint32_t round = 0, injection = 1; injection <= injections; ++injection) {
    for (; round < injection * rounds_between_injections; ++round) {
      const int distance = rotations[round % rotations.size()];
      a = a + b;
      b = ((b << distance) | (b >> (32 - distance))) ^ a;
    }
    a = a + schedule[injection % schedule.size()];
    b = b + (schedule[(injection + 1) % schedule.size()] + injection);
  }
  return {a, b};
}

} // namespace detail

/// The two random words for a key and a counter, as in JAX and as `threefry2x32` in a kernel.
constexpr std::array<uint32_t, 2> threefry2x32(std::array<uint32_t, 2> key,
                                               std::array<uint32_t, 2> counter) {
  return detail::threefry(key, counter);
}

} // namespace warpsmith
