#include "mock_gpu.h"

#include <sys/mman.h>

namespace mock {

Gpu::Gpu() {
  for (int device = 0; device < devices; ++device) new_stream(device, true);
}

Stream& Gpu::new_stream(int device, bool follows_default) {
  return streams_.emplace_back(Stream{device, follows_default});
}

void Gpu::enqueue(Stream& stream, std::function<void()> run, Point after) {
  if (stream.is_capturing) return stream.graph.push_back(std::move(run));
  Work work{std::move(run), {after}};
  Stream& legacy = default_stream(stream.device);
  if (stream.follows_default) work.after.push_back(legacy.end());
  for (Stream& other : streams_)
    if (&stream == &legacy && other.follows_default && other.device == stream.device)
      work.after.push_back(other.end());
  stream.queue.push_back(std::move(work));
}

void Gpu::finish(Point point) {
  while (point.stream && point.stream->done < point.count) {
    const Work& work = point.stream->queue.front();
    for (const Point earlier : work.after) finish(earlier);
    protect(PROT_READ | PROT_WRITE);
    work.run();
    protect(PROT_NONE);
    point.stream->queue.pop_front();
    ++point.stream->done;
  }
}

void Gpu::finish_all() {
  for (Stream& stream : streams_) finish(stream.end());
}

void* Gpu::reserve(size_t bytes, int device) {
  if (bytes > capacity - used_) return nullptr;
  void* memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  blocks_[memory] = {bytes, device};
  used_ += bytes;
  return memory;
}

/// The addresses stay taken, so that any later use of them crashes.
void Gpu::free(void* memory) {
  const size_t bytes = blocks_.at(memory).bytes;
  madvise(memory, bytes, MADV_DONTNEED);
  mprotect(memory, bytes, PROT_NONE);
  used_ -= bytes;
  blocks_.erase(memory);
}

int Gpu::device_of(void* address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return -1;
  const auto& [memory, block] = *std::prev(after);
  return address < static_cast<char*>(memory) + block.bytes ? block.device : -1;
}

void Gpu::protect(int access) const {
  for (const auto& [memory, block] : blocks_)
    if (block.is_live) mprotect(memory, block.bytes, access);
}

} // namespace mock
