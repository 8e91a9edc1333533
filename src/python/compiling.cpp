// One of LLVM's passes can take seconds and cannot be stopped. So a long kernel is compiled on a
// thread of its own, which the caller can walk away from.

#include "python/compiling.h"

#include "python/gil.h"
#include "support/cancellation.h"

#include <nanobind/nanobind.h>

#include <future>
#include <thread>

namespace ws::python {
namespace {

/// A shorter kernel is done within a second, and a new thread would take longer to set LLVM up.
constexpr size_t min_ops_for_thread = 150;
constexpr std::chrono::milliseconds time_between_signal_checks{50};

} // namespace

void compile_without_gil(const compiler::TypedCode& kernel, std::function<void()> work) {
  if (kernel.function->op_count() < min_ops_for_thread) return without_gil(work);
  const auto is_abandoned = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<void()> task(std::move(work));
  std::future<void> done = task.get_future();
  std::thread([is_abandoned, task = std::move(task)]() mutable {
    // It outlasts what LLVM keeps for this thread.
    thread_local const ExitDelay delay;
    cancellation_flag = is_abandoned.get();
    std::exchange(task, {})();
  }).detach();
  const auto is_done = [&] {
    const ReleasedGil released;
    return done.wait_for(time_between_signal_checks) == std::future_status::ready;
  };
  while (!is_done()) {
    if (PyErr_CheckSignals() == 0) continue;
    *is_abandoned = true;
    throw nanobind::python_error();
  }
  done.get();
}

} // namespace ws::python
