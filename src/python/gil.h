// Releasing and taking Python's lock, in ways that are safe while Python exits.
//
// Before 3.14, Python ends a daemon thread by unwinding it when it next asks for the lock. That
// aborts the process at the first destructor or `noexcept`, so we put such a thread to sleep for
// good instead, as 3.14 does.
#pragma once

#include <Python.h>
#include <cxxabi.h>

namespace ws::python {

/// Call it once, at import.
void prepare_for_exit();
[[noreturn]] void sleep_for_good();

/// For work that may run Python code, which can let go of the lock at any time.
template <typename Work> auto unless_python_exits(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    sleep_for_good();
  }
}

/// Lets other threads run Python.
class ReleasedGil {
public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

private:
  PyThreadState* state_;
};

/// Takes the lock, on any thread.
class HeldGil {
public:
  HeldGil();
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

private:
  PyGILState_STATE state_;
};

/// Keeps the process from running its static destructors, which LLVM would not survive.
class ExitDelay {
public:
  ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();
};

/// For compiling. The work must not take the lock.
template <typename Work> auto without_gil(const Work& work) {
  const ReleasedGil released;
  const ExitDelay delay;
  return work();
}

} // namespace ws::python
