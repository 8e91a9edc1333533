#include "runtime/buffer.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace ws::runtime {
namespace {

struct Freed {
  Stream home;
  void* memory;
  MemoryKind kind;

  void free() const { home.device().free(memory, kind, home.handle()); }
};

struct Registry {
  std::mutex mutex;
  std::map<const void*, Buffer*> mapped;
  int deferrals = 0;
  std::vector<Freed> deferred;
};

/// Never destroyed: buffers may outlive static destructors.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

/// A device that has failed, or that a fork has left behind, captures nothing.
template <typename Test> bool holds_on_device(const Test& test) {
  try {
    return test();
  } catch (const DeviceError&) {
    return false;
  }
}

bool would_disturb_a_capture(const Freed& freed) {
  return freed.home.device().is_gpu() &&
         holds_on_device([&] { return Capture::is_any_open() || freed.home.is_capturing(); });
}

/// A GPU's atomic on a 16-bit number swaps the whole word around it, so the last word must be ours.
/// Drivers also refuse to allocate nothing.
size_t bytes_to_allocate(size_t bytes) {
  constexpr size_t word = 4;
  return std::max({word, bytes, (bytes + word - 1) / word * word});
}

} // namespace

Buffer::Buffer(const Stream& home, size_t bytes, MemoryKind kind)
    : home_(home), last_stream_(home), kind_(kind), ownership_(Ownership::Allocated),
      memory_(device().allocate(bytes_to_allocate(bytes), kind, home.handle())), bytes_(bytes) {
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
  if (!device().is_gpu() || last_stream_.is_capturing()) return;
  ready_ = std::make_unique<Event>(last_stream_);
  ready_stream_ = last_stream_.handle();
}

void Buffer::order_after_last_stream(const Stream& stream) {
  // Only the checker needs this on the CPU.
  if (!device().is_gpu()) return stream.follow(last_stream_);
  if (!is_in_capture()) return note_readiness();
  if (stream.is_default() || !stream.is_capturing())
    throw LaunchError("an array is in a graph that is being captured, but this work is on a stream "
                      "outside it");
  stream.follow(last_stream_);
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
  for (const auto& [first, bytes] : std::exchange(written_ranges_, {})) written_->add(first, bytes);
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

bool Buffer::use_on(const Stream& stream, bool is_stream_given) {
  if (ownership_ == Ownership::Released)
    throw std::invalid_argument("this array was mapped only within its `with` block");
  if ((!is_stream_given || was_stream_implied_) && !stream.is_same_queue(last_stream_))
    order_after_last_stream(stream);
  if (ready_ && !stream.is_same_queue({device(), reinterpret_cast<uintptr_t>(ready_stream_)})) {
    if (stream.is_capturing()) ready_->synchronize();
    if (ready_->has_happened()) ready_.reset();
    else ready_->hold_up(stream);
  }
  if (std::shared_ptr<Capture> capture = device().is_gpu() ? Capture::of(stream) : nullptr)
    capture_ = std::move(capture);
  was_stream_implied_ = (!is_stream_given && !stream.is_default()) ||
                        (was_stream_implied_ && stream.is_same_queue(last_stream_));
  last_stream_ = stream;
  return device().is_gpu() && (!stream.is_same_queue(home_) || ownership_ != Ownership::Allocated ||
                               kind_ != MemoryKind::Device);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only on running out of memory
void Buffer::release() noexcept {
  const Ownership ownership = std::exchange(ownership_, Ownership::Released);
  if (ownership == Ownership::Borrowed || ownership == Ownership::Released) return;
  const Freed freed{home_, memory_, kind_};
  const bool is_kept = holds_on_device([&] { return is_in_capture(); });
  const bool must_wait = would_disturb_a_capture(freed);
  {
    const std::scoped_lock lock(registry().mutex);
    registry().mapped.erase(memory_);
    if (ownership == Ownership::Allocated && is_kept) return;
    if (ownership == Ownership::Allocated && (must_wait || registry().deferrals > 0))
      return registry().deferred.push_back(freed);
  }
  if (ownership == Ownership::Pinned) device().unpin(memory_);
  else freed.free();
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
  {
    const std::scoped_lock lock(registry().mutex);
    registry().deferrals += defers ? 1 : -1;
  }
  free_deferred();
}

// NOLINTNEXTLINE(bugprone-exception-escape): only on running out of memory
void free_deferred() noexcept {
  std::vector<Freed> due;
  {
    const std::scoped_lock lock(registry().mutex);
    if (registry().deferrals == 0) due.swap(registry().deferred);
  }
  if (std::ranges::none_of(due, would_disturb_a_capture))
    return std::ranges::for_each(due, &Freed::free), void();
  const std::scoped_lock lock(registry().mutex);
  registry().deferred.insert(registry().deferred.end(), due.begin(), due.end());
}

} // namespace ws::runtime
