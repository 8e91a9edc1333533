#include "python/gil.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <pthread.h>
#include <thread>

namespace ws::python {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> has_ended = false;
std::atomic<int> exit_delays = 0;

void wait_for_compilations() {
  has_ended = true;
  while (exit_delays > 0) std::this_thread::sleep_for(1ms);
}

} // namespace

void prepare_for_exit() {
  // Python that ends by Ctrl-C kills itself with the signal, and so need not wait.
  Py_AtExit([] {
    if (std::atexit(wait_for_compilations) != 0) wait_for_compilations();
  });
  // A forked child has none of the threads that were compiling.
  pthread_atfork(nullptr, nullptr, [] { exit_delays = 0; });
}

void sleep_for_good() {
  while (true) std::this_thread::sleep_for(1h);
}

ReleasedGil::~ReleasedGil() {
  unless_python_exits([&] { PyEval_RestoreThread(state_); });
}

HeldGil::HeldGil() : state_(unless_python_exits(PyGILState_Ensure)) {}

ExitDelay::ExitDelay() {
  ++exit_delays;
  if (!has_ended) return;
  --exit_delays;
  sleep_for_good();
}

ExitDelay::~ExitDelay() { --exit_delays; }

} // namespace ws::python
