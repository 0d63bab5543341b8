#include "core/support/worker_pool.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/support/thread_caches.h"

namespace reachflow {
namespace {

/// Each worker reserves address space for a stack and an allocator arena. Under a memory limit, the
/// workers together may reserve a quarter of the limit.
int limit_thread_count(int requested_count) {
  constexpr rlim_t arena_bytes = rlim_t{64} << 20;
  pthread_attr_t defaults;
  std::size_t stack_bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  auto thread_count = static_cast<rlim_t>(requested_count);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0)
      thread_count = std::min(thread_count, 1 + limit.rlim_cur / 4 / (stack_bytes + arena_bytes));
  }
  return static_cast<int>(thread_count);
}

}  // namespace

WorkerPool::WorkerPool(int thread_count) : max_thread_count_(limit_thread_count(thread_count)) {}

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
}

int WorkerPool::get_thread_count() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(workers_.size()) + 1;
}

void WorkerPool::run_jobs(std::size_t job_count, const std::function<void(std::size_t)>& job) {
  if (job_count == 1) return job(0);
  std::unique_lock lock(mutex_);
  start_workers(batches_.empty() ? std::min<std::size_t>(job_count, max_thread_count_)
                                 : max_thread_count_);
  JobBatch batch{job, job_count};
  batches_.push_back(&batch);
  changed_.notify_all();
  while (batch.finished_count < job_count) {
    if (!run_next_job(&batch, lock)) changed_.wait(lock);
  }
  std::erase(batches_, &batch);
  if (batch.failure) std::rethrow_exception(batch.failure);
}

void WorkerPool::start_workers(std::size_t thread_count) {
  try {
    while (workers_.size() + 1 < thread_count) workers_.emplace_back([this] { run_worker_loop(); });
  } catch (const std::system_error&) {
    // Thread creation failed. The existing threads run all jobs.
    max_thread_count_ = static_cast<int>(workers_.size()) + 1;
  }
}

bool WorkerPool::run_next_job(JobBatch* first, std::unique_lock<std::mutex>& lock) {
  // An older batch has longer jobs, which would delay a caller that waits for `first`.
  const auto iterator = std::find_if(
      first != nullptr ? std::ranges::find(batches_, first) : batches_.begin(), batches_.end(),
      [](const JobBatch* batch) { return batch->started_count < batch->job_count; });
  if (iterator == batches_.end()) return false;
  JobBatch& batch = **iterator;
  const std::size_t job_index = batch.started_count++;
  lock.unlock();
  std::exception_ptr failure;
  try {
    batch.job(job_index);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure) batch.failure = std::move(failure);
  if (++batch.finished_count == batch.job_count) changed_.notify_all();
  return true;
}

void WorkerPool::run_worker_loop() {
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    if (!run_next_job(nullptr, lock)) changed_.wait(lock);
  }
  release_thread_caches();
}

}  // namespace reachflow
