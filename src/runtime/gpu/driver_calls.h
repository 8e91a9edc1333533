// How the parts of GpuDevice call the driver.
#pragma once

#include "runtime/gpu/gpu_device.h"
#include "support/text.h"

namespace ws::runtime {

/// Makes the device current. It also lets the thread allocate, load and poll while a graph is being
/// captured, which by default would spoil the capture.
class GpuDevice::Scope {
public:
  explicit Scope(GpuDevice& device);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

private:
  const Driver& driver_;
  int capture_mode_;
  int previous_index_ = 0;
  bool has_switched_ = false;
};

template <typename Call, typename... Arguments>
int GpuDevice::attempt(Call function, Arguments... arguments) {
  const Scope scope(*this);
  return function(arguments...);
}

template <typename Call, typename... Arguments>
void GpuDevice::call(std::string_view operation, Call function, Arguments... arguments) {
  if (const int status = attempt(function, arguments...))
    driver_.fail(status, concat(operation, " on ", label()));
}

template <typename Call, typename... Arguments>
void GpuDevice::release(Call function, Arguments... arguments) noexcept {
  try {
    attempt(function, arguments...);
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
    // After a fork or at exit, there is nothing left to release.
  }
}

} // namespace ws::runtime
