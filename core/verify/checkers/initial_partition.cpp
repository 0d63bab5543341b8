#include "core/verify/checkers/initial_partition.h"

#include "core/numeric/rounding.h"
#include "core/support/precondition.h"

namespace reachflow {

InitialPartition::InitialPartition(const System& system) : system_(system) {
  const std::span<const InitialSet> sets = system.automaton->get_initial_sets();
  for (std::size_t i = 0; i < sets.size(); ++i)
    add_subset({i, sets[i].domain, round_quotient_down(1, static_cast<double>(sets.size()))});
}

InitialSet InitialPartition::make_initial_set(SubsetId id) const {
  const InitialSubset& part = unproved_subsets_.at(id);
  InitialSet set = system_.automaton->get_initial_sets()[part.initial_set_index];
  set.domain = part.domain;
  return set;
}

std::pair<InitialPartition::SubsetId, InitialPartition::SubsetId> InitialPartition::bisect_subset(
    SubsetId id, std::size_t axis) {
  REACHFLOW_EXPECTS(axis < unproved_subsets_.at(id).domain.size());
  InitialSubset lower = extract_subset(id);
  lower.fraction /= 2;
  InitialSubset upper = lower;
  upper.domain[axis].lo = lower.domain[axis].hi = lower.domain[axis].get_midpoint();
  const SubsetId lower_id = add_subset(std::move(lower));
  return {lower_id, add_subset(std::move(upper))};
}

void InitialPartition::discharge_subset(SubsetId id, const SafetyProof& proof) {
  proved_fraction_ = round_sum_down(proved_fraction_, extract_subset(id).fraction);
  proved_claims_.merge_claims(proof.get_claims());
}

InitialPartition::SubsetId InitialPartition::add_subset(InitialSubset part) {
  const SubsetId id{created_count_++};
  unproved_subsets_.emplace(id, std::move(part));
  return id;
}

InitialPartition::InitialSubset InitialPartition::extract_subset(SubsetId id) {
  REACHFLOW_EXPECTS(unproved_subsets_.contains(id));
  return std::move(unproved_subsets_.extract(id).mapped());
}

}  // namespace reachflow
