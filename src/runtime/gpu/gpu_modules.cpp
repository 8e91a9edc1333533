// The part of GpuDevice that loads kernels and unloads them.
//
// A module must outlive the work that was queued with it, and unloading one spoils a capture. So
// the module of a dropped kernel is only retired, and goes when a later call finds its work done.

#include "runtime/capture.h"
#include "runtime/gpu/driver_calls.h"

#include <bit>

namespace ws::runtime {
namespace {

/// With more than these, loading a kernel waits for the device.
constexpr size_t max_retired_functions = 256;

/// The directive would overrule the driver's option.
std::string without_register_limit(std::string ptx) {
  if (const size_t at = ptx.find("\n.maxnreg "); at != std::string::npos)
    ptx.erase(at, ptx.find('\n', at + 1) - at);
  return ptx;
}

} // namespace

std::shared_ptr<void> GpuDevice::load(const std::string& image, const std::string& entry) {
  if (retired_count_ > max_retired_functions && !is_any_capture_open()) synchronize();
  else if (retired_count_ > 0 && !is_any_capture_open())
    unload_after(false, [&] { return is_idle(nullptr); });

  std::unique_ptr<Function> function = load_function(image, entry, 0);
  if (function->max_threads < max_block_threads) function->image = image;
  return {function.release(),
          [this](Function* dropped) { retire(std::unique_ptr<Function>(dropped)); }};
}

std::unique_ptr<GpuDevice::Function>
GpuDevice::load_function(const std::string& image, const std::string& entry, int max_registers) {
  std::array<char, 4096> log{};
  std::array options{Driver::error_log, Driver::error_log_bytes, Driver::register_limit};
  // The driver takes numbers in the place of pointers.
  std::array<void*, 3> values{log.data(), std::bit_cast<void*>(log.size() - 1),
                              std::bit_cast<void*>(int64_t{max_registers})};
  const unsigned count = !driver_.is_cuda() ? 0 : max_registers > 0 ? 3 : 2;
  void* module = nullptr;
  const std::string operation = "loading " + entry;
  if (const int status = attempt(driver_.load_module, &module, image.c_str(), count, options.data(),
                                 values.data()))
    driver_.fail(status, concat(operation, " on ", label()),
                 log[0] ? concat("\n", log.data()) : "");

  auto loaded = std::make_unique<Function>(module, entry);
  Function& function = *loaded;
  call(operation, driver_.get_function, &function.handle, module, entry.c_str());
  const auto attribute_of_function = [&](int which) {
    int value = 0;
    call(operation, driver_.get_function_attribute, &value, which, function.handle);
    return value;
  };
  function.local_bytes = attribute_of_function(driver_.local_bytes);
  function.max_dynamic_shared_bytes =
      properties_.max_shared_bytes - attribute_of_function(driver_.static_shared_bytes);
  if (!driver_.is_cuda()) return loaded;
  function.max_threads = attribute_of_function(Driver::max_threads);
  // Without this, CUDA stops at 48 KiB.
  call(operation, driver_.set_function_attribute, function.handle, Driver::max_dynamic_shared_bytes,
       static_cast<int>(function.max_dynamic_shared_bytes));
  return loaded;
}

const GpuDevice::Function& GpuDevice::function_for(Handle handle, int64_t threads) {
  auto& function = *static_cast<Function*>(handle);
  if (threads <= function.max_threads) return function;
  const int registers = max_registers_for(threads);
  const std::scoped_lock lock(functions_mutex_);
  std::unique_ptr<Function>& smaller = function.with_fewer_registers[registers];
  if (!smaller)
    smaller = load_function(without_register_limit(function.image), function.entry, registers);
  return *smaller;
}

void GpuDevice::retire(std::unique_ptr<Function> function) {
  // No driver says when a graph has been destroyed. After a fork, the lock may be held for good.
  if (function->is_in_graph || driver_.is_inherited()) return;
  const std::scoped_lock lock(functions_mutex_);
  retired_.push_back(std::move(function));
  retired_count_ = retired_.size();
}

bool GpuDevice::is_any_capture_open() { return Capture::is_any_open() || is_capturing(nullptr); }

void GpuDevice::unload_after(bool covers_all_streams, const std::function<bool()>& is_work_done) {
  if (retired_count_ == 0 || driver_.is_inherited()) return void(is_work_done());
  // One that is retired during the wait may have been launched during it too.
  std::list<std::unique_ptr<Function>> candidates;
  {
    const std::scoped_lock lock(functions_mutex_);
    candidates.swap(retired_);
  }
  if (is_work_done() && !is_any_capture_open())
    candidates.remove_if([&](const std::unique_ptr<Function>& function) {
      if (function->has_left_default_stream && !covers_all_streams) return false;
      release(driver_.unload_module, function->module);
      for (const auto& [registers, smaller] : function->with_fewer_registers)
        if (smaller) release(driver_.unload_module, smaller->module);
      return true;
    });
  const std::scoped_lock lock(functions_mutex_);
  retired_.splice(retired_.begin(), candidates);
  retired_count_ = retired_.size();
}

} // namespace ws::runtime
