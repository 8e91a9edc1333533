#pragma once

#include "interpreters/amd/wave.h"
#include "interpreters/floats.h"

#include <string_view>

namespace interpreter::amd {

/// How an instruction reads or writes an operand. It decides what a constant means.
struct Type {
  u32 bits = 32;
  bool is_float = false;
  bool is_signed = false;

  /// From a suffix such as "f16", "i64" or "b32".
  static Type named(std::string_view suffix);
  Integer integer() const { return {bits, is_signed}; }
  Format format() const { return bits == 16 ? half : bits == 32 ? single : double_precision; }
};

inline constexpr Type b16{16};
inline constexpr Type b32{32};
inline constexpr Type b64{64};
inline constexpr Type i32{32, false, true};
inline constexpr Type f16{16, true};
inline constexpr Type f32{32, true};
inline constexpr Type f64{64, true};

using Lanes = std::array<u64, max_lanes>;

struct Operand {
  enum class Kind : uint8_t { Off, Scalar, Vector, Condition, Whole, Literal, Real };
  /// What writing a part of a register does to the rest.
  enum class Rest : uint8_t { Zeroed, Kept, Extended };

  /// As the disassembler prints it.
  static Operand parse(std::string_view text);

  u64 read(const Wave& wave, Type type, u32 lane = 0) const;
  /// Fills in the active lanes.
  void read_all(const Wave& wave, Type type, Lanes& values) const;
  u64 read_mask(const Wave& wave) const { return read(wave, {wave.lanes}); }
  void write(Wave& wave, Type type, u32 lane, u64 value) const;

  Kind kind = Kind::Off;
  u32 first = 0;
  u32 count = 1;
  u64 number = 0; ///< Of a constant; a Real's are the bits of a double.
  /// The part of a 32-bit register that is meant, by SDWA, `op_sel` or `.h`.
  u32 part_start = 0;
  u32 part_bits = 32;
  bool extends_part = false;
  Rest rest = Rest::Zeroed;
  bool is_absolute = false;
  bool is_negated = false;

private:
  u64 unmodified(const Wave& wave, Type type, u32 lane) const;
};

} // namespace interpreter::amd
