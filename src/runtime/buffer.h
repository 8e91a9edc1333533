#pragma once

#include "runtime/capture.h"
#include "runtime/written_bytes.h"

namespace ws::runtime {

class PendingAccesses;

/// Memory that a device can use, and the order of the work on it. Callers take turns with one.
class Buffer {
public:
  /// New memory. That of kind Device comes and goes in the order of `home`.
  Buffer(const Stream& home, size_t bytes, MemoryKind kind = MemoryKind::Device);
  /// The caller's host memory, pinned until `release`; and mapped, if `kind` is that.
  Buffer(const Stream& home, void* host, size_t bytes, MemoryKind kind);
  /// Another library's device memory, whose contents are ready where `producer` now stands.
  Buffer(const Stream& producer, bool waits_for_producer);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  Device& device() const { return home_.device(); }
  /// Where it was allocated: a host address, unless its kind is Device.
  void* memory() const { return memory_; }
  /// Where kernels find the byte of a mapped or managed buffer that the host sees at `host`.
  void* device_address(void* host) const { return static_cast<char*>(host) + mapping_offset_; }
  const Stream& last_stream() const { return last_stream_; }

  /// Whether a graph that is still being captured has used it.
  bool is_in_capture() const { return capture_ && capture_->is_open(); }

  /// Call this before queueing work with it. Returns whether the caller must then keep it alive
  /// until that work is done. Work whose stream the user did not give is put in order with the
  /// buffer's last work, and with its next.
  bool use_on(const Stream& stream, bool is_stream_given = true);
  /// Nothing is freed during a capture, and what the graph itself has used is then kept for good.
  void release() noexcept;

  /// For the checker, which follows new device memory on the CPU. Whatever else may write to that
  /// must say so.
  void note_written(const void* first, size_t bytes) {
    if (is_followed_) add_written(reinterpret_cast<uintptr_t>(first), bytes);
  }
  /// Null once it is not followed.
  WrittenBytes* written_bytes();
  /// For the checker too. Null until checked work on some other than the default stream uses it.
  std::shared_ptr<PendingAccesses> pending_accesses;

  /// The mapped or managed buffer of a GPU that holds these host bytes, or null.
  static Buffer* containing(const void* first, size_t bytes);

private:
  enum class Ownership : uint8_t { Allocated, Pinned, Borrowed, Released };

  void note_readiness();
  void order_after_last_stream(const Stream& stream);
  void map();
  void add_written(uintptr_t first, size_t bytes);

  Stream home_;
  Stream last_stream_;
  MemoryKind kind_ = MemoryKind::Device;
  Ownership ownership_;
  void* memory_ = nullptr;
  size_t bytes_ = 0;
  ptrdiff_t mapping_offset_ = 0;
  std::unique_ptr<Event> ready_; ///< Null once no stream needs to wait for it.
  Handle ready_stream_ = nullptr;
  bool was_stream_implied_ = false; ///< The last work's, and it was not the default one.
  std::shared_ptr<Capture> capture_;
  bool is_followed_ = false;
  /// Until a checked launch needs the bytes one by one, a few ranges stand for them.
  std::vector<std::pair<uintptr_t, size_t>> written_ranges_;
  std::unique_ptr<WrittenBytes> written_;
};

/// Between a call with true and one with false, buffers put off freeing. Calls nest.
void defer_frees(bool defers);
/// Frees what has been put off, if nothing stands in the way any longer.
void free_deferred() noexcept;

} // namespace ws::runtime
