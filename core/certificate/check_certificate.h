#pragma once

#include <vector>

#include "core/certificate/certificate.h"
#include "core/certificate/check_result.h"
#include "core/model/model.h"
#include "core/support/deadline.h"
#include "core/support/worker_pool.h"

namespace reachflow {

/// Proves `model` safe by showing that the post image of each initial set and each cell avoids the
/// unsafe set and ends in the union of the cells. Returns the first failure otherwise.
///
/// `certificate.settings.hints` is tried first, and may hold any values. Where that attempt fails,
/// the check is refined by a finite schedule that does not depend on the hints.
///
/// On success, a non-null `reach_tube` receives cells whose union contains every run.
CertificateCheckResult check_certificate(const Model& model, const Certificate& certificate,
                                         const Deadline& deadline, WorkerPool& workers,
                                         std::vector<StateCell>* reach_tube = nullptr);

}  // namespace reachflow
