#pragma once

#include "runtime/device.h"

namespace ws::runtime {

/// CUDA's driver or HIP's runtime, opened at run time. What the other vendor alone has is null.
struct Driver {
  /// Opens and initialises it. Throws a DeviceError that says what is missing.
  explicit Driver(DeviceKind kind);

  DeviceKind kind;
  std::string path;
  std::string version;
  int device_count = 0;

#define WS_DRIVER_FUNCTION(member, cuda, hip, ...) int (*member)(__VA_ARGS__) = nullptr;
#define WS_CUDA_FUNCTION(member, symbol, ...) int (*member)(__VA_ARGS__) = nullptr;
#define WS_HIP_FUNCTION(member, symbol, ...) int (*member)(__VA_ARGS__) = nullptr;
#define WS_DRIVER_CONSTANT(member, ...) int member = 0;
#define WS_CUDA_CONSTANT(member, name, value) static constexpr int member = value;
#include "runtime/gpu/driver.def"

  bool is_cuda() const { return kind == DeviceKind::Cuda; }

  /// Throws an error that names the status and what was being done, unless the status is 0.
  void check(int status, std::string_view operation) const {
    if (status != 0) fail(status, operation);
  }
  [[noreturn]] void fail(int status, std::string_view operation,
                         std::string_view details = "") const;

  /// HIP remembers any status but 0, which the next library to ask would take for its own error.
  void forget_last_error() const {
    if (!is_cuda()) take_last_error();
  }

  /// A driver cannot be used in a child of the process that initialised it.
  bool is_inherited() const;

private:
  const char* (*hip_error_name_)(int) = nullptr;
  int fork_generation_;
};

/// There is a GPU, but not for this process.
class ForkError : public DeviceError {
public:
  ForkError()
      : DeviceError("a GPU cannot be used after fork, since the parent process had already used "
                    "one. Start workers with multiprocessing's \"spawn\" method") {}
};

} // namespace ws::runtime
