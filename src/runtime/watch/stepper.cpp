#include "runtime/watch/stepper.h"

namespace ws::runtime {

Stepper::Stepper(std::vector<Site> sites, std::function<void(StepReceiver*)> launch)
    : StepReceiver{}, sites_(std::move(sites)) {
  receive = [](StepReceiver* self, int32_t site, int64_t block, int64_t thread,
               const uint64_t* words) {
    static_cast<Stepper*>(self)->take_step(site, block, thread, words);
  };
  thread_ = std::thread([this, launch = std::move(launch)] {
    wait_for_turn();
    try {
      launch(this);
    } catch (...) {
      failure_ = std::current_exception();
    }
    has_ended_ = true;
    set_running(false);
  });
}

void Stepper::set_running(bool runs) {
  const std::scoped_lock lock(mutex_);
  is_running_ = runs;
  turn_changed_.notify_all();
}

void Stepper::wait_for_turn() {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return is_running_ || is_abandoned_; });
}

void Stepper::resume(std::vector<bool> wanted, bool stays_in_thread) {
  if (has_ended_) return;
  wanted_ = std::move(wanted);
  wanted_.resize(sites_.size());
  stays_in_thread_ = stays_in_thread && stacks_.contains({stop_.block, stop_.thread});
  set_running(true);
}

bool Stepper::wait(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return turn_changed_.wait_for(lock, time, [&] { return !is_running_; });
}

void Stepper::abandon() {
  if (!thread_.joinable()) return;
  is_abandoned_ = true;
  set_running(true);
  thread_.join();
}

void Stepper::take_step(int site, int64_t block, int64_t thread, const uint64_t* words) {
  const StepKind kind = sites_[site].kind;
  std::vector<Frame>& frames = stacks_[{block, thread}];
  if (kind == StepKind::Enter) frames.push_back({++calls_, site});
  frames.back().site = site;
  frames.back().words.assign(words, words + sites_[site].words);
  const bool is_followed = !stays_in_thread_ || (block == stop_.block && thread == stop_.thread);
  const bool stops = !is_abandoned_ && kind != StepKind::Enter && wanted_[site] && is_followed;
  if (stops) stop_ = {block, thread, frames};
  if (kind == StepKind::Return) frames.pop_back();
  if (frames.empty()) stacks_.erase({block, thread});
  if (stops) {
    set_running(false);
    wait_for_turn();
  }
  if (is_abandoned_) goes_on = 0;
}

} // namespace ws::runtime
