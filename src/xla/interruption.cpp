#include "xla/interruption.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <utility>

namespace ws::xla_ffi {
namespace {

using Handler = void (*)(int);

std::atomic<unsigned> interrupts;
std::atomic<Handler> chained;
std::atomic<bool (*)()> should_stop;
thread_local unsigned interrupts_seen;

void count_interrupt(int signal) {
  ++interrupts;
  chained.load()(signal);
}

} // namespace

void stop_at_interrupts_if(bool (*stops)()) { should_stop = stops; }

void watch_for_interrupts() {
  interrupts_seen = interrupts;
  // The program may have set another handler since the last launch.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  const Handler current = action.sa_handler;
  const bool is_plain =
      (action.sa_flags & SA_SIGINFO) == 0 && current != SIG_DFL && current != SIG_IGN;
  // Any handler but the first may itself chain to ours.
  if (!is_plain || current == count_interrupt || (chained && chained != current)) return;
  chained = current;
  action.sa_handler = count_interrupt;
  sigaction(SIGINT, &action, nullptr);
}

bool is_interrupted() {
  const unsigned now = interrupts;
  return std::exchange(interrupts_seen, now) != now && should_stop && should_stop.load()();
}

} // namespace ws::xla_ffi
