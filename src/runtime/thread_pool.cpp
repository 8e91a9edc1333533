#include "runtime/thread_pool.h"

#include "support/settings.h"

#include <atomic>
#include <pthread.h>
#include <sched.h>

namespace ws::runtime {
namespace {

constexpr int max_threads = 4096;

/// It yields, so that it takes little from other work on the same core.
template <typename Test> void stay_awake_until(const Test& is_over) {
  const auto end = std::chrono::steady_clock::now() + ThreadPool::time_awake;
  while (!is_over() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

} // namespace

int allowed_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

ThreadPool::ThreadPool(int threads) {
  try {
    while (this->threads() < threads) workers_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch)
    // The process may start no more threads. Those that it has will do.
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  job_posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

ThreadPool& ThreadPool::shared() {
  // Never destroyed: a launch may still be running at exit, and a child has no workers to join.
  static std::atomic<ThreadPool*> pool = nullptr;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { pool = nullptr; });
  ThreadPool* current = pool;
  if (current) return *current;
  auto fresh = std::make_unique<ThreadPool>(
      count_from_environment("WARPSMITH_THREADS", max_threads).value_or(allowed_cores()));
  return pool.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

void ThreadPool::Job::invite(int helpers) {
  if (helpers <= 0 || is_posted_) return;
  {
    const std::scoped_lock lock(pool_.mutex_);
    pool_.open_jobs_.push_back(this);
    vacancies_ = helpers;
  }
  is_posted_ = true;
  ++pool_.posted_;
  if (helpers == 1) pool_.job_posted_.notify_one();
  else pool_.job_posted_.notify_all();
}

bool ThreadPool::Job::finish(std::chrono::milliseconds patience) {
  if (!is_posted_) return true;
  std::unique_lock lock(pool_.mutex_);
  std::erase(pool_.open_jobs_, this);
  if (running_ > 0) {
    lock.unlock();
    stay_awake_until([&] { return running_ == 0; });
    lock.lock();
  }
  is_posted_ = !pool_.helper_done_.wait_for(lock, patience, [&] { return running_ == 0; });
  return !is_posted_;
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    job_posted_.wait(lock, [this] { return is_stopping_ || !open_jobs_.empty(); });
    if (is_stopping_) return;
    Job& job = *open_jobs_.front();
    ++job.running_;
    if (--job.vacancies_ == 0) std::erase(open_jobs_, &job);
    lock.unlock();
    job.work_();
    lock.lock();
    // One call returning means that the supply has run out.
    std::erase(open_jobs_, &job);
    if (--job.running_ == 0) helper_done_.notify_all();
    if (!open_jobs_.empty()) continue;
    const uint64_t seen = posted_;
    lock.unlock();
    stay_awake_until([&] { return posted_ != seen; });
    lock.lock();
  }
}

} // namespace ws::runtime
