// What a driver sees of an interpreter. The interpreters are written from the vendors' manuals, and
// share no code with the compiler that they test.
#pragma once

#include "interpreters/fault.h"
#include "interpreters/memory.h"

#include <array>
#include <optional>
#include <vector>

namespace interpreter {

using Dim3 = std::array<u32, 3>;
using Bytes = std::vector<std::byte>;

constexpr u64 volume(const Dim3& extents) { return u64{extents[0]} * extents[1] * extents[2]; }

/// The position of the thread or block of this number. x varies fastest.
constexpr Dim3 position_of(u64 number, const Dim3& extents) {
  return {static_cast<u32>(number % extents[0]), static_cast<u32>(number / extents[0] % extents[1]),
          static_cast<u32>(number / extents[0] / extents[1])};
}

struct Launch {
  Dim3 grid;
  Dim3 block;
  u32 dynamic_shared_bytes = 0;
  bool is_cooperative = false;
  Bytes parameters = {}; ///< Laid out as the kernel declares them.
};

/// The room that one block takes on the GPU. Later blocks of the launch use it again.
class Block {
public:
  virtual ~Block() = default;

  virtual void start(const Dim3& position) = 0;
  /// Gives each warp a turn, and returns how many instructions they ran.
  virtual u64 advance() = 0;
  virtual bool is_finished() const = 0;
};

class Kernel {
public:
  struct Parameter {
    u64 offset;
    u64 bytes;
  };

  virtual ~Kernel() = default;

  /// `launch` must outlive it.
  virtual std::unique_ptr<Block> new_block(const Launch& launch) const = 0;

  std::string name;
  std::string architecture;
  std::vector<Parameter> parameters;
  u64 parameter_bytes = 0;
  u64 static_shared_bytes = 0;
  u64 local_bytes = 0; ///< For each thread.
  u64 max_threads = 1024;
  std::optional<Dim3> required_block;
};

using Kernels = std::vector<std::unique_ptr<Kernel>>;

/// These throw a Fault for anything in the code that they do not know. `max_registers` is the
/// driver's option of that name, or 0.
Kernels load_ptx(std::string_view text, Memory& memory, u32 max_registers);
Kernels load_code_object(const void* image, Memory& memory);

/// Runs a whole launch. It counts as hung once `max_steps` instructions pass in which no block
/// ends.
void run_grid(const Kernel& kernel, const Launch& launch, u64 max_steps);

} // namespace interpreter
