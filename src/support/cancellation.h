#pragma once

#include <atomic>
#include <exception>

namespace ws {

class Cancelled : public std::exception {};

/// If this thread is compiling for another, that one sets the flag when it stops waiting.
inline thread_local const std::atomic<bool>* cancellation_flag = nullptr;

inline bool is_cancelled() { return cancellation_flag && *cancellation_flag; }

inline void stop_if_cancelled() {
  if (is_cancelled()) throw Cancelled();
}

} // namespace ws
