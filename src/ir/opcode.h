// The table that opcodes.def spells out.
#pragma once

#include "ir/traits.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace ws::ir {

/// How far a function has come through the pipeline, which decides what it may hold.
enum class Stage : uint8_t {
  Source,         ///< From the frontend, with its calls.
  Thread,         ///< One thread's view of the whole kernel.
  Gang,           ///< CPU: threads are named by gang and lane.
  Phase,          ///< CPU: the code from one barrier to the next, still for one thread.
  Vector,         ///< CPU: a phase for a whole gang, even a gang of one.
  CpuEntry,       ///< CPU: the loops over blocks, phases and gangs, ready for LLVM.
  WavefrontPhase, ///< AMD: the code from one barrier to the next.
  GpuEntry,       ///< One thread's view again, ready for LLVM.
};

constexpr std::string_view name_of(Stage stage) {
  return std::array{"Source", "Thread",   "Gang",           "Phase",
                    "Vector", "CpuEntry", "WavefrontPhase", "GpuEntry"}
      .at(static_cast<size_t>(stage));
}

class StageSet {
public:
  constexpr StageSet(Stage only) // NOLINT(google-explicit-constructor)
      : bits_(1U << static_cast<int>(only)) {}

  constexpr StageSet operator|(StageSet other) const { return other.bits_ |= bits_, other; }
  constexpr bool contains(Stage stage) const { return (bits_ & StageSet(stage).bits_) != 0; }

private:
  uint32_t bits_;
};

namespace stages {

inline constexpr StageSet source = Stage::Source;
inline constexpr StageSet thread = Stage::Thread;
inline constexpr StageSet gang = Stage::Gang;
inline constexpr StageSet phase = Stage::Phase;
inline constexpr StageSet vector = Stage::Vector;
inline constexpr StageSet cpu_entry = Stage::CpuEntry;
inline constexpr StageSet wavefront_phase = Stage::WavefrontPhase;
inline constexpr StageSet gpu_entry = Stage::GpuEntry;

inline constexpr StageSet early = source | thread;
inline constexpr StageSet until_vectors = early | gang | phase;
inline constexpr StageSet on_gpus = wavefront_phase | gpu_entry;
inline constexpr StageSet in_phases = phase | vector | wavefront_phase;
inline constexpr StageSet with_vectors = vector | cpu_entry;
inline constexpr StageSet always = until_vectors | with_vectors | on_gpus;

} // namespace stages

enum class Opcode : uint8_t {
#define WS_OPCODE(name, operands, traits, legal) name,
#include "ir/opcodes.def"
};

struct OpcodeInfo {
  std::string_view name;
  int operands;
  Traits traits;
  StageSet legal;
};

inline constexpr auto opcode_table = [] {
  using namespace trait;
  using namespace stages;
  return std::to_array<OpcodeInfo>({
#define WS_OPCODE(name, operands, traits, legal) {#name, operands, traits, legal},
#include "ir/opcodes.def"
  });
}();

static_assert(std::ranges::count(opcode_table, trait::none, &OpcodeInfo::traits) == 0,
              "every op has to state its traits");

constexpr const OpcodeInfo& info(Opcode opcode) {
  return opcode_table[static_cast<size_t>(opcode)];
}

} // namespace ws::ir
