// The state that PTX instructions work on.
#pragma once

#include "interpreters/memory.h"

#include <array>
#include <functional>
#include <vector>

namespace interpreter::ptx {

inline constexpr u32 warp_size = 32;

/// Frame is our name for the `.param` variables of calls, of which each thread has its own.
enum class Space : uint8_t { Generic, Global, Shared, Local, Constant, Parameter, Frame };

/// Where a space starts among generic addresses.
constexpr u64 window_of(Space space) {
  return space <= Space::Global ? 0 : (0x70 + static_cast<u64>(space)) << 56;
}

/// Constants and special registers are kept in registers too.
struct Register {
  u32 slot = 0;
  u32 bits = 64;
};

struct Warp {
  using Lanes = std::array<u64, warp_size>;

  Lanes& operator[](Register which) { return registers[which.slot]; }
  void set(Register which, u32 lane, u64 value) {
    registers[which.slot][lane] = low_bits(value, which.bits);
  }
  std::span<std::byte> frame_of(u32 lane) { return share_of(frames, lane); }
  std::span<std::byte> local_of(u32 lane) { return share_of(locals, lane); }

  std::vector<Lanes> registers;
  std::array<bool, warp_size> carries = {};
  std::vector<std::byte> locals;
  std::vector<std::byte> frames;
  std::span<std::byte> shared;
  std::span<std::byte> parameters;
  std::span<std::byte> constants;
  Memory* memory = nullptr;
  u64 clock = 0;

private:
  static std::span<std::byte> share_of(std::span<std::byte> all, u32 lane) {
    return all.subspan(all.size() / warp_size * lane, all.size() / warp_size);
  }
};

/// What an instruction does in the lanes of a mask.
using Step = std::function<void(Warp&, u32)>;

} // namespace interpreter::ptx
