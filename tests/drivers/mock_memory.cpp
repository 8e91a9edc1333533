// Allocations and copies.

#include "drivers/mock_driver.h"

#include <cstring>

namespace mock {
namespace {

constexpr int is_shareable_by_ipc = 10;
constexpr size_t page_bytes = 4096;

int frees = 0;

interpreter::Memory& memory() { return state().memory; }
uint64_t number_of(const void* address) { return reinterpret_cast<uint64_t>(address); }

bool is_pinned(const void* host) {
  const interpreter::Memory::Region* region = memory().find(number_of(host));
  return region && !region->storage;
}

const Allocation* allocation_at(const void* address) {
  const auto after = state().allocations.upper_bound(address);
  if (after == state().allocations.begin()) return nullptr;
  const auto& [first, allocation] = *std::prev(after);
  return number_of(address) - number_of(first) < allocation.bytes ? &allocation : nullptr;
}

} // namespace

MOCK_EXPORT int mock_frees() { return frees; }

int get_pointer_attribute(void* value, int which, void* address) {
  return in_context([&] {
    const Allocation* allocation = allocation_at(address);
    if (!allocation) return invalid_value;
    const std::map<int, int> answers{{pointer_device, allocation->device},
                                     {is_shareable_by_ipc, 1},
                                     {pointer_memory_type, device_memory_type},
                                     {pointer_is_managed, 0}};
    if (!answers.contains(which)) return invalid_value;
    *static_cast<int*>(value) = answers.at(which);
    return 0;
  });
}

int get_memory_info(size_t* free, size_t* total) {
  return in_context([&] { *free = (*total = capacity) - state().used_bytes; });
}

int allocate(void** address, size_t bytes) {
  return in_context([&] {
    if (bytes == 0) return invalid_value;
    if (bytes > capacity - state().used_bytes) return out_of_memory;
    *address = std::bit_cast<void*>(memory().allocate(bytes));
    state().allocations[*address] = {bytes, current_device()};
    state().used_bytes += bytes;
    return 0;
  });
}

int register_host(void* host, size_t bytes, unsigned /*flags*/) {
  return in_context([&] { return memory().add_host_memory(host, bytes) ? 0 : invalid_value; });
}

int unregister_host(void* host) {
  return in_context([&] { memory().remove(number_of(host)); });
}

int allocate_host(void** host, size_t bytes, unsigned flags) {
  if (bytes > capacity) return out_of_memory;
  *host = std::aligned_alloc(page_bytes, interpreter::round_up(bytes, page_bytes));
  return register_host(*host, bytes, flags);
}

int allocate_managed(void** address, size_t bytes, unsigned flags) {
  return flags == attach_globally ? allocate_host(address, bytes, 0) : invalid_value;
}

int free(void* address) {
  return in_context([&] {
    const auto allocation = state().allocations.extract(address);
    if (!allocation && !is_pinned(address)) return invalid_value;
    ++frees;
    wait_for_all();
    memory().remove(number_of(address));
    if (allocation) state().used_bytes -= allocation.mapped().bytes;
    else std::free(address);
    return 0;
  });
}

int free_host(void* host) { return free(host); }

int map_host(void** address, void* host, unsigned /*flags*/) {
  return in_context([&] { return *address = host, is_pinned(host) ? 0 : invalid_value; });
}

int copy_within(void* to, const void* from, size_t bytes, void* handle) {
  return on_stream(handle, [&](Stream& stream) {
    enqueue(stream, "a copy", [=] {
      std::memmove(memory().at(number_of(to), bytes), memory().at(number_of(from), bytes), bytes);
    });
  });
}

/// Memory that is not pinned is read at once, unless a graph is to read it later.
int copy_to_device(void* to, const void* from, size_t bytes, void* handle) {
  return on_stream(handle, [&](Stream& stream) {
    const bool is_read_later = is_pinned(from) || stream.is_capturing;
    enqueue(stream, "a copy",
            [=, staged = std::string(static_cast<const char*>(from), is_read_later ? 0 : bytes)] {
              std::memcpy(memory().at(number_of(to), bytes), is_read_later ? from : staged.data(),
                          bytes);
            });
  });
}

/// Memory that is not pinned is written before the call returns.
int copy_to_host(void* to, const void* from, size_t bytes, void* handle) {
  return on_stream(handle, [&](Stream& stream) {
    enqueue(stream, "a copy", [=] { std::memcpy(to, memory().at(number_of(from), bytes), bytes); });
    if (!is_pinned(to) && !stream.is_capturing) wait_for(stream.end());
  });
}

} // namespace mock
