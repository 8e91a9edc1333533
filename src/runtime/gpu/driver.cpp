#include "runtime/gpu/driver.h"

#include "support/text.h"

#include <dlfcn.h>
#include <pthread.h>
#include <vector>

namespace ws::runtime {
namespace {

/// How many forks lie between this process and the one that loaded Warpsmith.
int forks_so_far = 0;
[[maybe_unused]] const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });

void* open_library(DeviceKind kind) {
  std::vector<const char*> names{"libcuda.so.1"};
  if (kind == DeviceKind::Hip)
    names = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
             "/opt/rocm/lib/libamdhip64.so"};
  // PyTorch brings its own HIP, and two in one process would not share memory.
  for (const int mode : {RTLD_NOLOAD, 0})
    for (const char* name : names)
      if (void* library = dlopen(name, RTLD_NOW | mode)) return library;
  throw DeviceError(kind == DeviceKind::Cuda
                        ? "libcuda.so.1 was not found. Install NVIDIA's driver"
                        : "libamdhip64.so was not found. Install ROCm 6 or later");
}

template <typename Function> void find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function)
    throw DeviceError(concat("the driver has no ", name, ". Install CUDA 12 or ROCm 6, or later"));
}

} // namespace

Driver::Driver(DeviceKind kind) : kind(kind), fork_generation_(forks_so_far) {
  void* library = open_library(kind);
#define WS_DRIVER_FUNCTION(member, cuda, hip, ...) find(library, is_cuda() ? #cuda : #hip, member);
#define WS_CUDA_FUNCTION(member, symbol, ...) is_cuda() ? find(library, #symbol, member) : void();
#define WS_HIP_FUNCTION(member, symbol, ...) is_cuda() ? void() : find(library, #symbol, member);
#define WS_DRIVER_CONSTANT(member, cuda_name, cuda, hip_name, hip)                                 \
  (member) = std::array{cuda, hip}[is_cuda() ? 0 : 1];
#define WS_CUDA_CONSTANT(...)
#include "runtime/gpu/driver.def"
  if (!is_cuda()) find(library, "hipGetErrorName", hip_error_name_);

  Dl_info file{};
  dladdr(reinterpret_cast<void*>(init), &file);
  path = file.dli_fname;

  const int status = init(0);
  if (is_cuda() && status == not_initialized) {
    // Another library initialised it in our parent; or else the driver is broken.
    if (forks_so_far > 0) throw ForkError();
    fail(status, "initialising " + path,
         ". If this process was forked from one that used a GPU, use \"spawn\" instead");
  }
  check(status, "initialising " + path);
  int number = 0;
  check(get_version(&number), "reading the driver's version");
  version = is_cuda() ? concat(number / 1000, ".", number % 1000 / 10)
                      : concat(number / 10'000'000, ".", number / 100'000 % 100);
  check(count_devices(&device_count), "counting devices");
  if (device_count == 0) throw DeviceError(path + " finds no GPU");
}

void Driver::fail(int status, std::string_view operation, std::string_view details) const {
  const char* name = nullptr;
  if (is_cuda()) get_error_name(status, &name);
  else name = hip_error_name_(status);
  forget_last_error();
  if (status == illegal_address)
    details = ". A kernel went outside its arrays, and the process must restart to use the GPU "
              "again. Decorate with debug=True to find the line";
  const std::string message =
      concat(operation, " failed with ", name ? name : concat("error ", status), details);
  if (status == out_of_memory) throw OutOfMemory(message);
  throw DeviceError(message);
}

bool Driver::is_inherited() const { return fork_generation_ != forks_so_far; }

} // namespace ws::runtime
