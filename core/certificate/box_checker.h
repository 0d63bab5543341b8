#pragma once

#include <vector>

#include "core/certificate/certificate.h"
#include "core/certificate/check_result.h"
#include "core/model/model.h"
#include "core/support/deadline.h"
#include "core/support/worker_pool.h"

namespace reachflow {

/// Implements `check_certificate` for cells that are bounded boxes. The result does not depend on
/// the thread count.
CertificateCheckResult check_box_cells(const Model& model, const Certificate& certificate,
                                       const Deadline& deadline, WorkerPool& workers,
                                       std::vector<StateCell>* reach_tube);

}  // namespace reachflow
