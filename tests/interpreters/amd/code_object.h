// What the loader and the command processor read from an AMD code object of one kernel.
#pragma once

#include "interpreters/kernel.h"

namespace interpreter::amd {

struct Argument {
  std::string kind; ///< Such as "by_value" or "hidden_block_count_x".
  u64 offset = 0;
  u64 bytes = 0;
};

/// The kernel descriptor, as LLVM's AMDGPU user guide lays it out.
struct Descriptor {
  u32 shared_bytes;
  u32 private_bytes;
  u32 argument_bytes;
  u32 reserved;
  i64 entry_offset;
  std::array<u32, 5> also_reserved;
  u32 resources3;
  u32 resources1;
  u32 resources2;
  u32 properties;
};

struct Line {
  u64 address;
  std::string text;
};

struct CodeObject {
  explicit CodeObject(const void* file);

  std::string architecture;
  std::string kernel_name;
  std::vector<Argument> arguments;
  u64 max_threads = 0;
  Bytes image; ///< The segments, as they lie in memory.
  Descriptor descriptor = {};
  u64 entry = 0;
  std::vector<Line> disassembly; ///< From llvm-objdump, so that it shows the bytes that would run.
};

} // namespace interpreter::amd
