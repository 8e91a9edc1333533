#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ws::runtime {

/// How many cores this process may run on.
int allowed_cores();

/// Workers that help callers with their jobs. Any number of threads may have one at once.
class ThreadPool {
public:
  /// Work that its owner does, and that workers join in if they are invited and free. So each call
  /// of `work` must take items from a common supply until none are left. It must not throw.
  class Job {
  public:
    Job(ThreadPool& pool, std::function<void()> work) : pool_(pool), work_(std::move(work)) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() {
      while (!finish(std::chrono::hours(1))) {
      }
    }

    /// Only the first call counts.
    void invite(int helpers);
    /// Withdraws the invitation, and waits for the helpers. Returns whether they are done.
    bool finish(std::chrono::milliseconds patience);

  private:
    friend ThreadPool;

    ThreadPool& pool_;
    std::function<void()> work_;
    bool is_posted_ = false;
    int vacancies_ = 0;
    std::atomic<int> running_ = 0;
  };

  /// How long a thread with nothing to do stays awake, since more launches often follow at once.
  static constexpr std::chrono::microseconds time_awake{100};

  /// `threads` counts the caller, so it starts one worker fewer.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// The process's pool: WARPSMITH_THREADS, or one thread for each core that it may run on. A
  /// forked child gets a new one.
  static ThreadPool& shared();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

private:
  void serve();

  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable helper_done_;
  std::vector<Job*> open_jobs_;
  std::atomic<uint64_t> posted_ = 0; ///< How many jobs there have been, for workers that are awake.
  bool is_stopping_ = false;
  std::vector<std::thread> workers_;
};

} // namespace ws::runtime
