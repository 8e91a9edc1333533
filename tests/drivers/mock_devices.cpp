// Devices, contexts and errors.

#include "drivers/mock_driver.h"

#include <cstring>
#include <iostream>
#include <unistd.h>

namespace mock {
namespace {

std::array<int, Gpu::devices> contexts{0, 1};
thread_local std::vector<int> current(is_hip ? 1 : 0);
thread_local int capture_mode = 0;
pid_t owner = 0;

/// A program that never waits for its kernels still hears that one failed.
void finish_at_exit() {
  const std::unique_lock lock(state().mutex, std::try_to_lock);
  if (getpid() != owner || !lock || state().is_fault_seen) return;
  gpu().finish_all();
  if (state().fault != 0) std::fflush(nullptr), _exit(EXIT_FAILURE);
}

int status_for(interpreter::Fault::Kind kind) {
  return std::array{illegal_address, misaligned_address, illegal_instruction, timed_out}.at(
      static_cast<size_t>(kind));
}

const char* name_of(int status) {
  static const std::map<int, const char*> names{
      {invalid_value, "INVALID_VALUE"},
      {out_of_memory, "OUT_OF_MEMORY"},
      {not_initialized, "NOT_INITIALIZED"},
      {invalid_code, "INVALID_CODE"},
      {illegal_address, "ILLEGAL_ADDRESS"},
      {out_of_resources, "LAUNCH_OUT_OF_RESOURCES"},
      {timed_out, "LAUNCH_TIMEOUT"},
      {illegal_instruction, "ILLEGAL_INSTRUCTION"},
      {misaligned_address, "MISALIGNED_ADDRESS"},
      {spoils_capture, "STREAM_CAPTURE_UNSUPPORTED"},
      {default_stream_in_capture, "STREAM_CAPTURE_IMPLICIT"}};
  return names.contains(status) ? names.at(status) : "MISUSE";
}

} // namespace

State& state() {
  static auto* const instance = new State;
  return *instance;
}

int current_device() { return current.empty() ? -1 : current.back(); }

int obstacle() {
  if (current.empty()) return invalid_context;
  if (state().fault != 0) return state().is_fault_seen = true, state().fault;
  if (state().captures > 0 && capture_mode != relaxed_capture) return spoils_capture;
  return std::exchange(state().next_status, 0);
}

std::string architecture_of(int device) {
  const char* given = std::getenv("MOCK_GPU_ARCHITECTURE");
  const std::string names = given ? given : is_hip ? "gfx942" : "sm_90";
  return device == 0 ? names.substr(0, names.find(',')) : names.substr(names.find(',') + 1);
}

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* given = std::getenv(name);
  return given ? std::strtoull(given, nullptr, 10) : otherwise;
}

void enqueue(Stream& stream, const std::string& what, std::function<void()> run) {
  gpu().enqueue(stream, [what, run = std::move(run)] {
    try {
      if (state().fault == 0) run();
    } catch (const interpreter::Fault& fault) {
      std::cerr << "Mock GPU: " << what << " failed: " << fault.what() << '\n';
      state().fault = status_for(fault.kind);
    }
  });
}

void wait_for(Point point) {
  ++state().host_waits;
  gpu().finish(point);
}

void wait_for_all() {
  ++state().host_waits;
  gpu().finish_all();
}

MOCK_EXPORT void mock_fail_next(int status) { state().next_status = status; }
MOCK_EXPORT int mock_host_waits() { return state().host_waits; }
MOCK_EXPORT size_t mock_contexts_pushed() { return current.size() - (is_hip ? 1 : 0); }
// NOLINTNEXTLINE(readability-identifier-naming)
MOCK_EXPORT const char* hipGetErrorName(int status) { return name_of(status); }

int init(unsigned flags) {
  if (std::exchange(owner, getpid()) == 0) std::atexit(finish_at_exit);
  return flags == 0 ? static_cast<int>(setting("MOCK_GPU_INIT_STATUS", 0)) : invalid_value;
}

int get_version(int* version) { return *version = is_hip ? 60'342'134 : 13'000, 0; }
int count_devices(int* count) { return *count = Gpu::devices, 0; }
int get_device(int* device, int index) { return *device = index, 0; }
int get_name(char* name, int room, int /*device*/) { return std::strncpy(name, "Mock", room), 0; }
int get_error_name(int status, const char** name) { return *name = name_of(status), 0; }
int take_last_error() { return 0; }

int get_attribute(int* value, int which, int device) {
  const int version = is_hip ? 94 : std::stoi(architecture_of(device).substr(3));
  const std::map<int, int> values{{major_version, version / 10},
                                  {minor_version, version % 10},
                                  {multiprocessors, multiprocessor_count},
                                  {max_shared_bytes, shared_limit}};
  return values.contains(which) ? (*value = values.at(which), 0) : invalid_value;
}

int get_properties(void* properties, int device) {
  const std::string name = architecture_of(device) + ":sramecc+:xnack-";
  return name.copy(static_cast<char*>(properties) + 396, name.size()), 0;
}

int synchronize() {
  return in_context([] { return state().captures > 0 ? spoils_capture : (wait_for_all(), 0); });
}

int retain_primary_context(void** context, int device) {
  return *context = &contexts.at(device), 0;
}
int get_context(void** context) {
  return *context = current.empty() ? nullptr : &contexts.at(current.back()), 0;
}
int push_context(void* context) { return current.push_back(*static_cast<int*>(context)), 0; }
int pop_context(void** context) { return get_context(context), current.pop_back(), 0; }
int get_current_device(int* index) { return *index = current.back(), 0; }
int set_current_device(int index) { return current.back() = index, 0; }
int exchange_capture_mode(int* mode) { return std::swap(*mode, capture_mode), 0; }

} // namespace mock
