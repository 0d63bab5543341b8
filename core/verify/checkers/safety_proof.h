#pragma once

#include <expected>
#include <optional>
#include <span>
#include <vector>

#include "core/certificate/certificate.h"
#include "core/model/model.h"
#include "core/support/deadline.h"
#include "core/support/worker_pool.h"
#include "core/verify/checkers/diagnosis.h"

namespace reachflow {

class BackwardAnalysis;
class InitialPartition;
class SafetyChecker;
namespace regrid {
class GridExploration;
}  // namespace regrid

/// The runs that a proof of safety covers, and the bounds that it establishes for them. The default
/// value is that of the empty set of runs.
struct ProofClaims {
  Coverage coverage = Coverage::Complete;
  /// Every state violates a constraint of each unsafe conjunction by at least this amount, in the
  /// units of that constraint as written.
  std::optional<double> margin = infinity;
  /// An upper bound on the duration of the runs, if it is below the horizon.
  std::optional<double> end_time = 0;
  /// True if the proof followed each run only until it ends. An absent `end_time` then means that
  /// the enclosure reaches the horizon, and otherwise it carries no information.
  bool has_tracked_run_ends = true;

  /// Weakens the claims so that they also hold for the runs that `other` covers.
  void merge_claims(const ProofClaims& other);
};

/// What the saved report of one shard states to be proved.
struct ShardClaims {
  int index = 0;  ///< From 1.
  ProofClaims claims;
};

/// A proof that no run within the bounds of the specification reaches the unsafe set. The static
/// functions are the inference rules of the program, and there is no other way to construct one.
class SafetyProof {
 public:
  /// Requires that the segments that `checker` received contain the runs of `coverage`. Succeeds if
  /// none of them intersects the unsafe set.
  static std::optional<SafetyProof> derive_flowpipe_proof(const SafetyChecker& checker,
                                                          Coverage coverage);

  /// Succeeds if `analysis` has bounded all its runs away from the unsafe set.
  static std::optional<SafetyProof> derive_back_substitution_proof(
      const BackwardAnalysis& analysis);

  /// Succeeds if `check_certificate` accepts `certificate`. `reach_tube` is as for that function.
  static std::expected<SafetyProof, CheckFailure> derive_certificate_proof(
      const Model& model, Certificate certificate, const Deadline& deadline, WorkerPool& workers,
      std::vector<StateCell>* reach_tube = nullptr);

  /// Succeeds if `exploration` has covered all runs without intersecting the unsafe set.
  static std::optional<SafetyProof> derive_grid_proof(const regrid::GridExploration& exploration);

  /// Succeeds if every part of `partition` has a proof.
  static std::optional<SafetyProof> derive_partition_proof(const InitialPartition& partition);

  /// Succeeds if `shards` has each index from 1 to `shard_count`.
  static std::optional<SafetyProof> derive_sharded_proof(std::span<const ShardClaims> shards,
                                                         int shard_count);

  /// Assume-guarantee reasoning (docs/networks.md). Requires one proof of
  /// `make_simulation_check_model` for each abstraction of `model`, in order, and `abstract_proof`
  /// for `model` with all of them substituted.
  static SafetyProof derive_abstraction_proof(const Model& model,
                                              std::span<const SafetyProof> simulation_proofs,
                                              const SafetyProof& abstract_proof);

  const ProofClaims& get_claims() const { return claims_; }
  /// Absent unless the proof rests on an inductive invariant.
  std::optional<ProofMethod> get_method() const { return method_; }
  /// Absent unless an inductive invariant of the model itself is the whole proof.
  const std::optional<Certificate>& get_certificate() const { return certificate_; }

 private:
  explicit SafetyProof(const ProofClaims& claims) : claims_(claims) {}

  ProofClaims claims_;
  std::optional<ProofMethod> method_;
  std::optional<Certificate> certificate_;
};

}  // namespace reachflow
