#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ws::runtime {

/// How many cores this process may run on.
int allowed_cores();

/// Workers that help callers with their jobs. Any number of threads may call `run` at once.
class ThreadPool {
public:
  /// `threads` counts the caller, so it starts one worker fewer.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// The process's pool: WARPSMITH_THREADS, or one thread for each core that it may run on. A
  /// forked child gets a new one.
  static ThreadPool& shared();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `work` here, and on up to `helpers` workers if they are free before that call returns.
  /// So each call must take items from a common supply until none are left. It must not throw.
  void run(int helpers, const std::function<void()>& work);

private:
  struct Job;

  void serve();

  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable helper_done_;
  std::vector<Job*> open_jobs_;
  bool is_stopping_ = false;
  std::vector<std::thread> workers_;
};

} // namespace ws::runtime
