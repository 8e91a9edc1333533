#pragma once

#include "runtime/device.h"

#include <list>
#include <map>
#include <mutex>
#include <vector>

namespace ws::runtime {

/// Keeps freed device memory for the next allocation of its size on its stream, whose work is then
/// in order with the last user's. This saves the driver's calls, which wait for the whole device.
///
/// The drivers' own pools would do as much, but their memory cannot be reached by ordinary peer
/// access or by IPC handles, as MPI and PyTorch expect of any array.
class MemoryCache {
public:
  /// Null if it has none.
  void* take(Handle stream, size_t bytes);
  /// Tells it of memory that the driver has just given.
  void add(void* memory, size_t bytes);
  /// These two return the memory that is now to go back to the driver.
  std::vector<void*> give_back(void* memory, Handle stream);
  std::vector<void*> empty();

private:
  struct Unused {
    void* memory;
    size_t bytes;
    Handle stream;
  };

  void evict_down_to(size_t bytes, size_t count, std::vector<void*>& evicted);

  std::mutex mutex_;
  std::map<void*, size_t> sizes_; ///< Of the memory in use.
  std::list<Unused> unused_;      ///< The newest is first.
  size_t unused_bytes_ = 0;
};

} // namespace ws::runtime
