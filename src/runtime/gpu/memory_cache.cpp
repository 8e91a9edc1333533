#include "runtime/gpu/memory_cache.h"

#include "runtime/stream.h"

#include <algorithm>

namespace ws::runtime {
namespace {

/// More would be missed by other libraries' allocators.
constexpr size_t max_unused_bytes = size_t{256} << 20;
constexpr size_t max_unused_count = 1024;

} // namespace

void* MemoryCache::take(Handle stream, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      unused_, [&](const Unused& each) { return each.bytes == bytes && each.stream == stream; });
  if (found == unused_.end()) return nullptr;
  void* memory = found->memory;
  sizes_[memory] = bytes;
  unused_bytes_ -= bytes;
  unused_.erase(found);
  return memory;
}

void MemoryCache::add(void* memory, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  sizes_[memory] = bytes;
}

std::vector<void*> MemoryCache::give_back(void* memory, Handle stream) {
  const std::scoped_lock lock(mutex_);
  const size_t bytes = sizes_.extract(memory).mapped();
  // That handle stands for another stream in each thread.
  if (bytes > max_unused_bytes || reinterpret_cast<uintptr_t>(stream) == Stream::per_thread)
    return {memory};
  std::vector<void*> evicted;
  // Many go at once, since only the first of them has to wait for the device.
  if (unused_bytes_ + bytes > max_unused_bytes || unused_.size() == max_unused_count)
    evict_down_to((max_unused_bytes - bytes) / 2, max_unused_count / 2, evicted);
  unused_.push_front({memory, bytes, stream});
  unused_bytes_ += bytes;
  return evicted;
}

std::vector<void*> MemoryCache::empty() {
  const std::scoped_lock lock(mutex_);
  std::vector<void*> evicted;
  evict_down_to(0, 0, evicted);
  return evicted;
}

void MemoryCache::evict_down_to(size_t bytes, size_t count, std::vector<void*>& evicted) {
  for (; unused_bytes_ > bytes || unused_.size() > count; unused_.pop_back()) {
    evicted.push_back(unused_.back().memory);
    unused_bytes_ -= unused_.back().bytes;
  }
}

} // namespace ws::runtime
