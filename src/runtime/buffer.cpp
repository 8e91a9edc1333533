#include "runtime/buffer.h"

#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace ws::runtime {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<const void*, Buffer*> mapped;
  int deferrals = 0;
  std::vector<std::function<void()>> deferred;
};

/// Never destroyed: buffers may outlive static destructors.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

} // namespace

Buffer::Buffer(const Stream& home, size_t bytes, MemoryKind kind)
    : home_(home), last_stream_(home), kind_(kind), ownership_(Ownership::Allocated),
      // Drivers refuse to allocate nothing.
      memory_(device().allocate(std::max<size_t>(bytes, 1), kind, home.handle())), bytes_(bytes) {
  if (kind == MemoryKind::Device) note_readiness();
  is_followed_ = kind == MemoryKind::Device && !device().is_gpu();
  map();
}

Buffer::Buffer(const Stream& home, void* host, size_t bytes, MemoryKind kind)
    : home_(home), last_stream_(home), kind_(kind),
      ownership_(bytes > 0 ? Ownership::Pinned : Ownership::Borrowed), memory_(host),
      bytes_(bytes) {
  if (bytes == 0) return;
  device().pin(host, bytes);
  map();
}

Buffer::Buffer(const Stream& producer, bool waits_for_producer)
    : home_(producer), last_stream_(producer), ownership_(Ownership::Borrowed) {
  if (waits_for_producer) note_readiness();
}

void Buffer::note_readiness() {
  if (device().is_gpu() && !home_.is_capturing()) ready_ = std::make_unique<Event>(home_);
}

void Buffer::add_written(uintptr_t first, size_t bytes) {
  constexpr size_t max_ranges = 16;
  if (bytes >= bytes_ || written_ranges_.size() == max_ranges) is_followed_ = false;
  else if (bytes > 0) written_ranges_.emplace_back(first, bytes);
}

WrittenBytes* Buffer::written_bytes() {
  if (!is_followed_) return nullptr;
  if (!written_)
    (written_ = std::make_unique<WrittenBytes>())
        ->reset(reinterpret_cast<uintptr_t>(memory_), bytes_);
  for (const auto& [first, bytes] : std::exchange(written_ranges_, {}))
    written_->add_range(first, bytes);
  return written_.get();
}

void Buffer::map() {
  if (!device().is_gpu() || kind_ == MemoryKind::Device || kind_ == MemoryKind::Pinned) return;
  if (kind_ == MemoryKind::Mapped)
    mapping_offset_ =
        static_cast<char*>(device().device_address(memory_)) - static_cast<char*>(memory_);
  const std::scoped_lock lock(registry().mutex);
  registry().mapped[memory_] = this;
}

bool Buffer::use_on(const Stream& stream) {
  if (ownership_ == Ownership::Released)
    throw std::invalid_argument("this array was mapped only within its `with` block");
  const bool is_at_home = stream.is_same_queue(home_);
  if (ready_ && !is_at_home) {
    if (stream.is_capturing()) ready_->synchronize();
    if (ready_->has_happened()) ready_.reset();
    else ready_->hold_up(stream);
  }
  last_stream_ = stream;
  return !is_at_home || ownership_ != Ownership::Allocated || kind_ != MemoryKind::Device;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only on running out of memory
void Buffer::release() noexcept {
  const Ownership ownership = std::exchange(ownership_, Ownership::Released);
  if (ownership == Ownership::Borrowed || ownership == Ownership::Released) return;
  auto free = [home = home_, memory = memory_, kind = kind_] {
    home.device().free(memory, kind, home.handle());
  };
  {
    const std::scoped_lock lock(registry().mutex);
    registry().mapped.erase(memory_);
    if (ownership == Ownership::Allocated && registry().deferrals > 0)
      return registry().deferred.emplace_back(std::move(free)), void();
  }
  if (ownership == Ownership::Pinned) device().unpin(memory_);
  else free();
}

Buffer* Buffer::containing(const void* first, size_t bytes) {
  const std::scoped_lock lock(registry().mutex);
  const auto after = registry().mapped.upper_bound(first);
  if (after == registry().mapped.begin()) return nullptr;
  Buffer* buffer = std::prev(after)->second;
  const size_t offset = static_cast<const char*>(first) - static_cast<char*>(buffer->memory_);
  return offset + bytes <= buffer->bytes_ ? buffer : nullptr;
}

void defer_frees(bool defers) {
  std::vector<std::function<void()>> due;
  {
    const std::scoped_lock lock(registry().mutex);
    registry().deferrals += defers ? 1 : -1;
    if (registry().deferrals == 0) due.swap(registry().deferred);
  }
  for (const std::function<void()>& free : due) free();
}

} // namespace ws::runtime
