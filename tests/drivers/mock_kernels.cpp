// Loading and launching kernels.

#include "drivers/mock_driver.h"

#include <cstring>
#include <iostream>

namespace mock {
namespace {

using interpreter::Kernel;
using interpreter::Launch;
using interpreter::volume;

constexpr uint64_t default_max_steps = 100'000'000;
constexpr uint64_t resident_threads = uint64_t{multiprocessor_count} * threads_in_a_multiprocessor;

struct Function {
  std::shared_ptr<Kernel> kernel;
  int device;
  uint64_t dynamic_shared_limit = is_hip ? shared_limit : 49152;
};

using Module = std::vector<Function>;

int loaded_modules = 0;

/// CUDA compiles PTX for any GPU that is no older than its target.
bool can_run(const std::string& code, const std::string& device) {
  return is_hip ? code == device : std::stoi(code.substr(3)) <= std::stoi(device.substr(3));
}

Module load(const void* image, uint32_t max_registers) {
  interpreter::Kernels kernels =
      is_hip ? load_code_object(image, state().memory)
             : load_ptx(static_cast<const char*>(image), state().memory, max_registers);
  Module module;
  for (std::unique_ptr<Kernel>& kernel : kernels) {
    if (!can_run(kernel->architecture, architecture_of(current_device())))
      interpreter::refuse("the code is for " + kernel->architecture);
    module.push_back({std::move(kernel), current_device()});
  }
  return module;
}

int problem_with(const Function& function, const Launch& launch) {
  const Kernel& kernel = *function.kernel;
  const auto [x, y, z] = launch.grid;
  const uint64_t threads = volume(launch.block);
  if (function.device != current_device()) return invalid_handle;
  if (volume(launch.grid) == 0 || threads == 0 || threads > 1024 || launch.block[2] > 64 ||
      x > INT32_MAX || y > 65535 || z > 65535 ||
      (is_hip && uint64_t{x} * launch.block[0] > UINT32_MAX) ||
      kernel.required_block.value_or(launch.block) != launch.block ||
      launch.dynamic_shared_bytes > function.dynamic_shared_limit ||
      launch.dynamic_shared_bytes + kernel.static_shared_bytes > shared_limit ||
      (launch.is_cooperative && volume(launch.grid) * threads > resident_threads))
    return invalid_value;
  if (threads > kernel.max_threads) return out_of_resources;
  // Local memory is reserved for every thread that the GPU can hold, however small the launch.
  return kernel.local_bytes * resident_threads > capacity - state().used_bytes ? out_of_memory : 0;
}

int start(void* handle, Launch launch, void* queue, void** arguments) {
  return on_stream(queue, [&](Stream& stream) {
    const Function& function = *static_cast<Function*>(handle);
    if (const int status = problem_with(function, launch)) return status;
    const Kernel& kernel = *function.kernel;
    launch.parameters.resize(kernel.parameter_bytes);
    for (const Kernel::Parameter& parameter : kernel.parameters)
      std::memcpy(&launch.parameters.at(parameter.offset), *arguments++, parameter.bytes);
    enqueue(stream, kernel.name, [code = std::weak_ptr(function.kernel), launch] {
      if (code.expired()) interpreter::refuse("its module has been unloaded");
      run_grid(*code.lock(), launch, setting("MOCK_GPU_STEPS", default_max_steps));
    });
    return 0;
  });
}

} // namespace

MOCK_EXPORT int mock_loaded_modules() { return loaded_modules; }

int load_module(void** module, const void* image, unsigned count, int* options, void** values) {
  std::map<int, uintptr_t> given;
  for (unsigned at = 0; at < count; ++at)
    given[options[at]] = reinterpret_cast<uintptr_t>(values[at]);
  return in_context([&] {
    try {
      *module = new Module(load(image, static_cast<uint32_t>(given[register_limit])));
      ++loaded_modules;
      return 0;
    } catch (const std::exception& error) {
      if (given[error_log] == 0) std::cerr << "Mock GPU: loading failed: " << error.what() << '\n';
      else
        std::snprintf(std::bit_cast<char*>(given[error_log]), given[error_log_bytes], "%s",
                      error.what());
      return invalid_code;
    }
  });
}

int unload_module(void* module) {
  return in_context([&] {
    if (state().captures > 0) return spoils_capture;
    delete static_cast<Module*>(module);
    return --loaded_modules, 0;
  });
}

int get_function(void** function, void* module, const char* name) {
  for (Function& candidate : *static_cast<Module*>(module))
    if (candidate.kernel->name == name) return *function = &candidate, 0;
  return not_found;
}

int get_function_attribute(int* value, int which, void* function) {
  const Kernel& kernel = *static_cast<Function*>(function)->kernel;
  const std::map<int, uint64_t> values{{static_shared_bytes, kernel.static_shared_bytes},
                                       {local_bytes, kernel.local_bytes},
                                       {max_threads, kernel.max_threads}};
  return values.contains(which) ? (*value = static_cast<int>(values.at(which)), 0) : invalid_value;
}

int set_function_attribute(void* handle, int which, int value) {
  Function& function = *static_cast<Function*>(handle);
  if (which != max_dynamic_shared_bytes ||
      value + function.kernel->static_shared_bytes > shared_limit)
    return invalid_value;
  return function.dynamic_shared_limit = value, 0;
}

int get_occupancy(int* blocks, void* /*function*/, int threads, size_t /*shared_bytes*/) {
  return *blocks = threads_in_a_multiprocessor / threads, 0;
}

int launch(void* function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y,
           unsigned block_z, unsigned shared_bytes, void* stream, void** arguments,
           void** /*extra*/) {
  return start(function, {{x, y, z}, {block_x, block_y, block_z}, shared_bytes}, stream, arguments);
}

int launch_together(void* function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                    unsigned block_y, unsigned block_z, unsigned shared_bytes, void* stream,
                    void** arguments) {
  return start(function, {{x, y, z}, {block_x, block_y, block_z}, shared_bytes, true}, stream,
               arguments);
}

} // namespace mock
