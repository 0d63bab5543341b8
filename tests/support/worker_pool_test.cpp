#include "core/support/worker_pool.h"

#include <gmock/gmock.h>

#include <stdexcept>

namespace reachflow::testing {
namespace {

TEST(WorkerPool, RunsEachNestedJobOnce) {
  WorkerPool workers(4);
  for (std::size_t job_count = 0; job_count < 20; ++job_count) {
    std::vector<int> calls(job_count * job_count);
    workers.run_jobs(job_count, [&](std::size_t i) {
      workers.run_jobs(job_count, [&](std::size_t j) { ++calls[i * job_count + j]; });
    });
    EXPECT_THAT(calls, ::testing::Each(1));
  }
}

TEST(WorkerPool, PropagatesExceptionFromNestedJob) {
  WorkerPool workers(3);
  const auto throw_at_index_two = [](std::size_t j) {
    if (j == 2) throw std::range_error("2");
  };
  EXPECT_THROW(workers.run_jobs(3, [&](std::size_t) { workers.run_jobs(5, throw_at_index_two); }),
               std::range_error);
}

}  // namespace
}  // namespace reachflow::testing
