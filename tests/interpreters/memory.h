#pragma once

#include "interpreters/bits.h"

#include <map>
#include <memory>
#include <span>

namespace interpreter {

/// What memory and registers hold before anything is written to them.
inline constexpr std::byte junk_byte{0xcd};
inline constexpr u64 junk = 0xcdcdcdcdcdcdcdcd;

/// The global memory that kernels can reach.
///
/// A device address is none of this process's, so the host crashes if it follows one. It is never
/// given out twice, and allocations lie far apart, so a kernel that strays always faults.
class Memory {
public:
  struct Region {
    u64 first = 0;
    u64 bytes = 0;
    std::byte* data = nullptr;
    std::shared_ptr<void> storage = {}; ///< Null for the host's own memory.
  };

  /// Returns the address.
  u64 allocate(u64 bytes);
  /// Lets kernels use host memory at its own address. False if it overlaps what they can already.
  bool add_host_memory(void* host, u64 bytes);
  void remove(u64 first);

  /// Null if the address is in no region.
  const Region* find(u64 address) const;
  /// Throws a Fault unless all the bytes are in one region.
  std::byte* at(u64 address, u64 bytes) {
    const u64 offset = address - recent_->first;
    return offset < recent_->bytes && bytes <= recent_->bytes - offset ? recent_->data + offset
                                                                       : look_up(address, bytes);
  }

private:
  std::byte* look_up(u64 address, u64 bytes);

  static const Region nothing;
  std::map<u64, Region> regions_;
  const Region* recent_ = &nothing;
  u64 next_address_ = bit_at(52);
};

/// The bytes at an offset into a block's or a thread's own memory. Throws a Fault if it ends first.
std::byte* within(std::span<std::byte> space, const char* name, u64 offset, u64 bytes);
void require_alignment(u64 address, u64 bytes);

} // namespace interpreter
