#include "interpreters/memory.h"

#include "interpreters/fault.h"

#include <sys/mman.h>

namespace interpreter {
namespace {

constexpr u64 gap_bytes = bit_at(20);
/// Filling more would make the host commit memory that is never used.
constexpr u64 max_junk_bytes = bit_at(24);

std::string access_text(u64 address, u64 bytes) {
  return "an access of " + std::to_string(bytes) + " bytes at " + hexadecimal(address);
}

} // namespace

const Memory::Region Memory::nothing;

u64 Memory::allocate(u64 bytes) {
  void* data = mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  const Region region{next_address_, bytes, static_cast<std::byte*>(data),
                      std::shared_ptr<void>(data, [bytes](void* at) { munmap(at, bytes + 1); })};
  std::fill_n(region.data, std::min(bytes, max_junk_bytes), junk_byte);
  next_address_ += round_up(bytes, gap_bytes) + gap_bytes;
  return regions_.emplace(region.first, region).first->first;
}

bool Memory::add_host_memory(void* host, u64 bytes) {
  const auto first = reinterpret_cast<u64>(host);
  const auto next = regions_.lower_bound(first);
  if (find(first) || (next != regions_.end() && next->first < first + bytes)) return false;
  regions_.emplace(first, Region{first, bytes, static_cast<std::byte*>(host)});
  return true;
}

void Memory::remove(u64 first) {
  recent_ = &nothing;
  regions_.erase(first);
}

const Memory::Region* Memory::find(u64 address) const {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  const Region& region = std::prev(after)->second;
  return address - region.first < region.bytes ? &region : nullptr;
}

std::byte* Memory::look_up(u64 address, u64 bytes) {
  const Region* region = find(address);
  if (!region || bytes > region->bytes - (address - region->first))
    throw Fault(Fault::Kind::Address, access_text(address, bytes) + " is outside every allocation");
  recent_ = region;
  return region->data + (address - region->first);
}

std::byte* within(std::span<std::byte> space, const char* name, u64 offset, u64 bytes) {
  if (offset > space.size() || bytes > space.size() - offset)
    throw Fault(Fault::Kind::Address, access_text(offset, bytes) + " is outside the " +
                                          std::to_string(space.size()) + " bytes of " + name);
  return space.data() + offset;
}

void require_alignment(u64 address, u64 bytes) {
  if ((address & (bytes - 1)) != 0)
    throw Fault(Fault::Kind::Alignment, access_text(address, bytes) + " is misaligned");
}

} // namespace interpreter
