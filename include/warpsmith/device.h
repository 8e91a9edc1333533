#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#define WARPSMITH_API __attribute__((visibility("default")))

namespace warpsmith {

namespace detail {
struct Access;
}

/// A device is missing or failed, a launch is malformed, or a module cannot be used.
class WARPSMITH_API Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A thread of a kernel failed. The text starts with Python's name for that, and quotes the line.
class WARPSMITH_API KernelError : public Error {
public:
  using Error::Error;
};

/// The CPU or a GPU. Copies name the same device, which lasts as long as the process.
class WARPSMITH_API Device {
public:
  /// From "cpu", "cuda", "hip:1" and the like.
  explicit Device(const std::string& label);
  static Device cpu();
  /// The GPUs, and then the CPU.
  static std::vector<Device> all();

  std::string label() const;
  std::string name() const;
  bool is_gpu() const;
  /// Waits for all of its streams.
  void synchronize() const;

  bool operator==(const Device&) const = default;

private:
  friend detail::Access;
  explicit Device(void* device) : device_(device) {}

  void* device_;
};

/// A queue of work on a device. Copies name the same queue, and the last one destroys it.
class WARPSMITH_API Stream {
public:
  explicit Stream(Device device);
  /// A CUDA or HIP stream that stays the caller's.
  Stream(Device device, void* native_handle);

  Device device() const;
  void* native_handle() const;
  void synchronize() const;

private:
  friend detail::Access;

  std::shared_ptr<void> stream_;
};

} // namespace warpsmith
