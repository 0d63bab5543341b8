#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "core/model/system.h"
#include "core/verify/checkers/safety_proof.h"

namespace reachflow {

/// A cover of the initial sets of a system by parts. A part leaves it only by bisection or with a
/// proof, so no scheduling error can lose an initial state.
class InitialPartition {
 public:
  enum class SubsetId : std::size_t {};

  /// An initial set restricted to a box within its domain.
  struct InitialSubset {
    std::size_t initial_set_index = 0;
    std::vector<RationalRange> domain;
    double fraction = 0;  ///< A lower bound on its fraction of all initial sets.
  };

  /// Starts with one part for each initial set. `system` must outlive this object.
  explicit InitialPartition(const System& system);

  const std::map<SubsetId, InitialSubset>& get_unproved_subsets() const {
    return unproved_subsets_;
  }
  bool has_unproved_subsets() const { return !unproved_subsets_.empty(); }
  InitialSet make_initial_set(SubsetId id) const;

  /// Replaces part `id` by its halves along coordinate `axis` of the domain.
  std::pair<SubsetId, SubsetId> bisect_subset(SubsetId id, std::size_t axis);
  /// Removes part `id`. `proof` must cover the runs from `make_initial_set(id)`.
  void discharge_subset(SubsetId id, const SafetyProof& proof);

  /// The claims that hold for all discharged parts.
  const ProofClaims& get_proved_claims() const { return proved_claims_; }
  /// A lower bound on the fraction of the initial sets that the discharged parts cover.
  double get_proved_fraction() const { return proved_fraction_; }

 private:
  SubsetId add_subset(InitialSubset part);
  InitialSubset extract_subset(SubsetId id);

  const System& system_;
  std::map<SubsetId, InitialSubset> unproved_subsets_;
  std::size_t created_count_ = 0;
  ProofClaims proved_claims_;
  double proved_fraction_ = 0;
};

}  // namespace reachflow
