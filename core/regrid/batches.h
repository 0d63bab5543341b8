#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "core/support/deadline.h"
#include "core/support/worker_pool.h"

namespace reachflow::regrid {

/// Calls `job(begin, end)` in parallel for ranges that partition [0, `item_count`) and do not
/// depend on the thread count. Returns false if `deadline` has expired, in which case ranges may be
/// missing.
inline bool run_batches(std::size_t item_count, const Deadline& deadline, WorkerPool& workers,
                        const std::function<void(std::size_t, std::size_t)>& job) {
  constexpr std::size_t batch_size = 32;
  workers.run_jobs((item_count + batch_size - 1) / batch_size, [&](std::size_t batch) {
    if (!deadline.has_expired())
      job(batch * batch_size, std::min(item_count, (batch + 1) * batch_size));
  });
  return !deadline.has_expired();
}

}  // namespace reachflow::regrid
