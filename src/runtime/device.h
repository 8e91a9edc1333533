// What a CPU or a GPU can do, in raw handles. stream.h and buffer.h wrap them in owners.
#pragma once

#include "abi/cpu_entry.h"
#include "types/launch_shape.h"

#include <optional>
#include <span>
#include <string>

namespace ws::runtime {

enum class DeviceKind : uint8_t { Cpu, Cuda, Hip };

constexpr std::string_view name_of(DeviceKind kind) {
  return std::array{"cpu", "cuda", "hip"}[static_cast<size_t>(kind)];
}

/// A device is missing, or its driver failed.
class DeviceError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The device is as usable after this as before.
class OutOfMemory : public DeviceError {
public:
  using DeviceError::DeviceError;
};

struct DeviceProperties {
  DeviceKind kind = DeviceKind::Cpu;
  int index = 0;
  std::string name = {};
  std::string architecture = {}; ///< "cpu", or such as "sm_90" or "gfx942".
  std::pair<int, int> compute_capability = {};
  int multiprocessors = 0;
  int64_t max_shared_bytes = 0; ///< For a block, static and dynamic together.
};

enum class MemoryKind : uint8_t {
  Device,
  Pinned,  ///< Host memory that copies can use without waiting.
  Mapped,  ///< Pinned, and kernels can use it in place.
  Managed, ///< It moves to whichever side uses it.
};

enum class Direction : uint8_t { ToDevice, ToHost, WithinDevice };

/// A stream, an event or a function. The null stream is the default one.
using Handle = void*;

struct Fault {
  FaultRecord record;
  Dim3 block;
};

struct MemoryInfo {
  size_t free;
  size_t total;
};

/// Devices live as long as the process, and any thread may call them. What takes a stream is only
/// queued on it.
class Device {
public:
  virtual ~Device() = default;

  const DeviceProperties& properties() const { return properties_; }
  bool is_gpu() const { return properties_.kind != DeviceKind::Cpu; }
  /// "cpu", or such as "cuda:0".
  std::string label() const {
    const std::string kind(name_of(properties_.kind));
    return is_gpu() ? kind + ":" + std::to_string(properties_.index) : kind;
  }

  virtual MemoryInfo memory_info() = 0;
  virtual void* allocate(size_t bytes, MemoryKind kind, Handle stream) = 0;
  virtual void free(void* memory, MemoryKind kind, Handle stream) noexcept = 0;
  /// Makes the caller's own memory pinned, and mapped.
  virtual void pin(void* host, size_t bytes) = 0;
  virtual void unpin(void* host) noexcept = 0;
  /// Where kernels find mapped memory.
  virtual void* device_address(void* host) = 0;
  virtual void copy(void* to, const void* from, size_t bytes, Direction direction,
                    Handle stream) = 0;

  virtual Handle create_stream() = 0;
  virtual void destroy_stream(Handle stream) noexcept = 0;
  virtual bool is_idle(Handle stream) = 0;
  /// Whether what is queued on it goes into a graph instead. For the default stream: whether it is
  /// out of use, because a stream that takes turns with it is being captured.
  virtual bool is_capturing(Handle stream) = 0;
  virtual void synchronize_stream(Handle stream) = 0;
  virtual void synchronize() = 0;

  virtual Handle create_event(bool has_timing) = 0;
  virtual void destroy_event(Handle event) noexcept = 0;
  virtual void record(Handle event, Handle stream) = 0;
  virtual void wait(Handle event, Handle stream) = 0;
  virtual bool has_happened(Handle event) = 0;
  virtual void synchronize_event(Handle event) = 0;
  virtual double milliseconds_between(Handle start, Handle end) = 0;

  /// Each word is one parameter. Only the CPU can return a fault, as only it has finished by then.
  virtual std::optional<Fault> launch(Handle function, const LaunchShape& shape,
                                      std::span<uint64_t> words, Handle stream) = 0;
  /// Runs all blocks at once, and adds a last word for passes/expand_grid_syncs.h.
  virtual std::optional<Fault> launch_together(Handle function, const LaunchShape& shape,
                                               std::vector<uint64_t> words, Handle stream) = 0;
  virtual int64_t max_resident_blocks(Handle function, int64_t threads,
                                      int64_t dynamic_shared_bytes) = 0;

protected:
  DeviceProperties properties_;
};

} // namespace ws::runtime
