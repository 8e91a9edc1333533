// The state that AMD instructions work on.
#pragma once

#include "interpreters/memory.h"

#include <array>
#include <functional>
#include <vector>

namespace interpreter::amd {

inline constexpr u32 max_lanes = 64;

// Scalar registers that have names. Nothing but zero is ever read from the null one.
inline constexpr u32 vcc = 106;
inline constexpr u32 flat_scratch = 108;
inline constexpr u32 m0 = 110;
inline constexpr u32 null_register = 112;
inline constexpr u32 exec = 114;
inline constexpr u32 scalar_registers = 116;

/// Accumulation registers are kept as the vector registers from this one on.
inline constexpr u32 first_accumulator = 256;

// Where shared and private memory lie among flat addresses.
inline constexpr u64 shared_aperture = u64{0x72} << 56;
inline constexpr u64 private_aperture = u64{0x73} << 56;

struct Wave {
  /// A mask takes one register in a wavefront of 32 lanes, and two in one of 64.
  u64 mask(u32 first) const { return scalar(first, lanes); }
  void set_mask(u32 first, u64 value) { set_scalar(first, lanes, value); }
  u64 active() const { return mask(exec); }

  u64 scalar(u32 first, u32 bits) const {
    return bits == 64 ? scalars[first] | u64{scalars[first + 1]} << 32 : scalars[first];
  }
  void set_scalar(u32 first, u32 bits, u64 value) {
    if (first == null_register) return;
    scalars[first] = static_cast<u32>(value);
    if (bits == 64) scalars[first + 1] = static_cast<u32>(value >> 32);
  }

  /// Code may read or swap the whole word around a shorter number, as no page ends within a word.
  std::byte* global(u64 address, u64 bytes) const {
    return memory->at(address, bytes == 4 && address % 4 == 0 && memory->find(address) ? 1 : bytes);
  }

  std::span<std::byte> scratch_of(u32 lane) {
    return std::span(scratch).subspan(scratch.size() / lanes * lane, scratch.size() / lanes);
  }

  u32 lanes = max_lanes;
  std::array<u32, scalar_registers> scalars = {};
  std::vector<std::array<u32, max_lanes>> vectors = {};
  bool scc = false;
  u64 next = 0; ///< The number of the next instruction.
  enum class State : uint8_t { Running, AtBarrier, Ended } state = State::Running;
  std::vector<std::byte> scratch = {};
  std::span<std::byte> shared = {};
  Memory* memory = nullptr;
};

using Step = std::function<void(Wave&)>;

} // namespace interpreter::amd
