#pragma once

#include <optional>
#include <vector>

#include "core/certificate/certificate.h"
#include "core/model/model.h"
#include "core/support/deadline.h"
#include "core/verify/report.h"

namespace reachflow {

struct DecisionOptions {
  /// If set, the only method for inductive invariants of an unbounded or relational model.
  std::optional<ProofMethod> method;
  Deadline deadline;
  int thread_count = 1;
  /// If the model is a shard, the whole model. Vacuity is checked on that, because a shard may have
  /// no run.
  const Model* unsharded = nullptr;
  /// The settings of the model file, if the model has automatic ones in their place. They get a
  /// small fraction of the work.
  const SolverSettings* file_settings = nullptr;
};

struct DecisionResult {
  Report report;
  std::optional<Certificate> certificate;  ///< Set if the proof is an inductive invariant.
};

/// The `verify` command: runs all strategies until one decides the property of `model` or the
/// deadline expires. `model` must have an unsafe set. A vacuous proof gives UNKNOWN.
DecisionResult decide(const Model& model, const DecisionOptions& options);

/// Like `decide`, without a search: SAFE if `certificate` holds, and otherwise UNKNOWN.
/// `reach_tube` is as for `check_certificate`.
Report decide_by_certificate(const Model& model, const Certificate& certificate,
                             const DecisionOptions& options,
                             std::vector<StateCell>* reach_tube = nullptr);

}  // namespace reachflow
