#pragma once

#include "abi/steps.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace ws::runtime {

/// Runs a launch on a thread of its own, from one stop to the next. So the debugger's thread keeps
/// its stack between stops, and can show the kernel's calls as calls of its own.
class Stepper : public StepReceiver {
public:
  struct Site {
    StepKind kind;
    size_t words;
  };

  /// A call that has not returned, as it was at its last step.
  struct Frame {
    uint64_t serial;
    int site;
    std::vector<uint64_t> words = {};
  };

  struct Stop {
    int64_t block = 0;
    int64_t thread = 0;
    std::vector<Frame> frames = {}; ///< Outermost first.
  };

  /// `launch` runs the blocks in turn, with this as its receiver.
  Stepper(std::vector<Site> sites, std::function<void(StepReceiver*)> launch);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() { abandon(); }

  /// Lets it run on to one of the `wanted` sites. With `stays_in_thread`, only the thread of the
  /// last stop stops, until that has ended.
  void resume(std::vector<bool> wanted, bool stays_in_thread);
  /// Whether it has stopped, or ended, within that time.
  bool wait(std::chrono::milliseconds time);
  /// Null once it has ended.
  const Stop* stop() const { return has_ended_ ? nullptr : &stop_; }
  /// Ends it at its next step.
  void abandon();
  /// What the launch threw, unless it was abandoned.
  std::exception_ptr failure() const { return goes_on != 0 ? failure_ : nullptr; }

private:
  void set_running(bool runs);
  void wait_for_turn();
  void take_step(int site, int64_t block, int64_t thread, const uint64_t* words);

  std::vector<Site> sites_;
  std::map<std::pair<int64_t, int64_t>, std::vector<Frame>> stacks_;
  uint64_t calls_ = 0;
  std::vector<bool> wanted_;
  bool stays_in_thread_ = false;
  Stop stop_;
  bool has_ended_ = false;
  std::atomic<bool> is_abandoned_ = false;
  std::exception_ptr failure_;
  /// The launch's thread owns the members above while this is set, and the debugger's otherwise.
  bool is_running_ = false;
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::thread thread_;
};

} // namespace ws::runtime
