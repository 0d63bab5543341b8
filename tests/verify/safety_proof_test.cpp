#include "core/verify/checkers/safety_proof.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <type_traits>

#include "core/model/transforms/restart.h"
#include "core/verify/analysis_attempt.h"
#include "core/verify/checkers/initial_partition.h"
#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

static_assert(!std::is_default_constructible_v<SafetyProof>);
static_assert(!std::is_constructible_v<SafetyProof, ProofClaims>);
static_assert(!std::is_default_constructible_v<Counterexample>);
static_assert(!std::is_aggregate_v<Counterexample>);

Model make_constant_model() {
  return parse_test_model(make_continuous_model("x", "time 1", "x' = 0", "x in [0, 4]") +
                          "unsafe { x >= 5 }")
      .model;
}

SafetyProof prove_subset(const Model& model, const InitialPartition& partition,
                         InitialPartition::SubsetId part) {
  WorkerPool workers(1);
  const Model restricted = replace_initial_sets(model, partition.make_initial_set(part));
  return std::get<SafetyProof>(
      run_analysis_attempt(restricted, std::nullopt, {}, workers, nullptr).analysis.result);
}

TEST(SafetyProof, RequiresEveryPartOfAPartition) {
  const Model model = make_constant_model();
  InitialPartition partition(model.system);
  const auto [lower, upper] =
      partition.bisect_subset(partition.get_unproved_subsets().begin()->first, 0);
  const SafetyProof lower_proof = prove_subset(model, partition, lower);
  EXPECT_NEAR(lower_proof.get_claims().margin.value(), 3, 1e-9);
  partition.discharge_subset(lower, lower_proof);
  EXPECT_EQ(partition.get_proved_fraction(), 0.5);
  EXPECT_FALSE(SafetyProof::derive_partition_proof(partition));
  EXPECT_THROW(partition.discharge_subset(lower, lower_proof), std::logic_error);

  partition.discharge_subset(upper, prove_subset(model, partition, upper));
  const ProofClaims claims = SafetyProof::derive_partition_proof(partition).value().get_claims();
  EXPECT_NEAR(claims.margin.value(), 1, 1e-9);
  EXPECT_EQ(claims.end_time, std::nullopt);
}

TEST(SafetyProof, RequiresEveryShardAndKeepsTheWeakestClaims) {
  std::vector<ShardClaims> shards{{1, {Coverage::Complete, 2, 7}}, {1, {Coverage::Complete, 2, 7}}};
  EXPECT_FALSE(SafetyProof::derive_sharded_proof(shards, 2));
  shards.push_back({2, {Coverage::CutByJumpBound, 3, 8}});
  const ProofClaims claims = SafetyProof::derive_sharded_proof(shards, 2).value().get_claims();
  EXPECT_EQ(claims.coverage, Coverage::CutByJumpBound);
  EXPECT_EQ(claims.margin, 2);
  EXPECT_EQ(claims.end_time, 8);
}

TEST(SafetyProof, RequiresACompleteFlowpipeAndAnUnsafeSet) {
  Model model = make_constant_model();
  const Diagnosis termination = IncompleteExploration();
  EXPECT_FALSE(is_conclusive(SafetyChecker(model, nullptr, {})
                                 .conclude_analysis(std::unexpected(termination), false)
                                 .result));
  model.specification.unsafe_set.reset();
  EXPECT_FALSE(
      SafetyProof::derive_flowpipe_proof(SafetyChecker(model, nullptr, {}), Coverage::Complete));
}

}  // namespace
}  // namespace reachflow::testing
