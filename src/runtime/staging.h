#pragma once

#include "runtime/buffer.h"

#include <vector>

namespace ws::runtime {

/// The bytes from an array's lowest element to the end of its highest.
struct ByteRange {
  char* first = nullptr;
  char* end = nullptr;

  size_t size() const { return static_cast<size_t>(end - first); }
};

/// Copies arrays to a device for one launch, and back. There they overlap as they did, and are
/// aligned to 16 bytes if they were.
class Staging {
public:
  /// `address` is the launch's word for the array. `upload` makes it point into the copy.
  void add(uint64_t& address, ByteRange range, bool writable,
           Direction direction = Direction::ToDevice);
  bool empty() const { return arrays_.empty(); }

  void upload(const Stream& stream);
  /// Copies the writable arrays back, and waits.
  void download(const Stream& stream) const;

private:
  struct Array {
    uint64_t* address;
    ByteRange range;
    bool writable;
    Direction direction;
    ptrdiff_t offset = 0; ///< From the host's address to the device's.
  };

  std::vector<Array> arrays_;
  std::vector<std::unique_ptr<Buffer>> copies_;
};

} // namespace ws::runtime
