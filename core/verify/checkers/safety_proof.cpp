#include "core/verify/checkers/safety_proof.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/backward/backward_analysis.h"
#include "core/certificate/check_certificate.h"
#include "core/regrid/grid_exploration.h"
#include "core/support/precondition.h"
#include "core/verify/checkers/initial_partition.h"
#include "core/verify/checkers/safety_checker.h"

namespace reachflow {

void ProofClaims::merge_claims(const ProofClaims& other) {
  if (other.coverage == Coverage::CutByJumpBound) coverage = Coverage::CutByJumpBound;
  margin = margin && other.margin ? std::min(margin, other.margin) : std::nullopt;
  end_time = end_time && other.end_time ? std::max(end_time, other.end_time) : std::nullopt;
  has_tracked_run_ends = has_tracked_run_ends && other.has_tracked_run_ends;
}

std::optional<SafetyProof> SafetyProof::derive_flowpipe_proof(const SafetyChecker& checker,
                                                              Coverage coverage) {
  const std::optional<double> margin = checker.get_safety_margin();
  if (!margin) return std::nullopt;
  return SafetyProof({.coverage = coverage, .margin = margin, .end_time = checker.get_end_time()});
}

std::optional<SafetyProof> SafetyProof::derive_back_substitution_proof(
    const BackwardAnalysis& analysis) {
  if (analysis.get_status() != BackwardAnalysis::Status::Safe) return std::nullopt;
  const ClockSchedule& schedule = analysis.get_problem().schedule;
  return SafetyProof({.coverage = schedule.coverage,
                      .margin = analysis.get_margin(),
                      .end_time = schedule.end_time,
                      .has_tracked_run_ends = false});
}

std::expected<SafetyProof, CheckFailure> SafetyProof::derive_certificate_proof(
    const Model& model, Certificate certificate, const Deadline& deadline, WorkerPool& workers,
    std::vector<StateCell>* reach_tube) {
  const auto check = check_certificate(model, certificate, deadline, workers, reach_tube);
  if (!check) return std::unexpected(check.error());
  SafetyProof proof(
      {.coverage = check->is_cut_by_jump_bound ? Coverage::CutByJumpBound : Coverage::Complete,
       .margin = std::nullopt,
       .end_time = std::nullopt,
       .has_tracked_run_ends = false});
  proof.method_ = certificate.settings.method;
  proof.certificate_ = std::move(certificate);
  return proof;
}

std::optional<SafetyProof> SafetyProof::derive_grid_proof(
    const regrid::GridExploration& exploration) {
  if (!exploration.has_proved_safety()) return std::nullopt;
  return SafetyProof({.coverage = exploration.may_exceed_jump_bound() ? Coverage::CutByJumpBound
                                                                      : Coverage::Complete,
                      .margin = std::nullopt,
                      .end_time = std::nullopt,
                      .has_tracked_run_ends = false});
}

std::optional<SafetyProof> SafetyProof::derive_partition_proof(const InitialPartition& partition) {
  if (partition.has_unproved_subsets()) return std::nullopt;
  return SafetyProof(partition.get_proved_claims());
}

std::optional<SafetyProof> SafetyProof::derive_sharded_proof(std::span<const ShardClaims> shards,
                                                             int shard_count) {
  REACHFLOW_EXPECTS(shard_count >= 1);
  std::set<int> indices;
  ProofClaims merged;
  for (const auto& [index, claims] : shards) {
    REACHFLOW_EXPECTS(index >= 1 && index <= shard_count);
    indices.insert(index);
    merged.merge_claims(claims);
  }
  if (std::ssize(indices) < shard_count) return std::nullopt;
  return SafetyProof(merged);
}

SafetyProof SafetyProof::derive_abstraction_proof(const Model& model,
                                                  std::span<const SafetyProof> simulation_proofs,
                                                  const SafetyProof& abstract_proof) {
  REACHFLOW_EXPECTS(simulation_proofs.size() == model.system.network->abstractions.size());
  // An abstraction may omit jumps, so its proof does not show whether the bound cut a concrete run.
  const bool has_jump_bound = model.specification.bounds.has_jump_bound();
  SafetyProof proof({.coverage = has_jump_bound ? Coverage::CutByJumpBound : Coverage::Complete,
                     .margin = abstract_proof.claims_.margin,
                     .end_time = std::nullopt,
                     .has_tracked_run_ends = false});
  proof.method_ = abstract_proof.method_;
  return proof;
}

}  // namespace reachflow
