#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace reachflow {

/// A thread pool for indexed jobs. Threads are started on demand.
class WorkerPool {
 public:
  /// `thread_count` includes the calling thread. It is a maximum: the pool uses fewer threads if
  /// the resource limits of the process do not allow that many.
  explicit WorkerPool(int thread_count);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  /// Calls `job` with each index below `job_count` and returns when all calls have finished.
  /// Rethrows an exception from a job. Calls may be nested; idle threads then run the nested jobs.
  void run_jobs(std::size_t job_count, const std::function<void(std::size_t)>& job);

  int get_thread_count() const;

 private:
  struct JobBatch {
    const std::function<void(std::size_t)>& job;
    std::size_t job_count;
    std::size_t started_count = 0;
    std::size_t finished_count = 0;
    std::exception_ptr failure = nullptr;
  };

  void start_workers(std::size_t thread_count);
  void run_worker_loop();
  /// Runs one job of `first`, or else of the oldest batch after it. Returns false if no job is
  /// pending.
  bool run_next_job(JobBatch* first, std::unique_lock<std::mutex>& lock);

  int max_thread_count_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<JobBatch*> batches_;  ///< Unfinished batches, oldest first.
  bool is_closing_ = false;

  std::vector<std::jthread> workers_;
};

}  // namespace reachflow
