// Compares every applicable engine on random models with simulation and with the other engines.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/verify/decide.h"
#include "core/verify/portfolio.h"
#include "core/verify/strategies/invariant_strategy.h"
#include "tests/support/degenerate_models.h"
#include "tests/support/oracle.h"
#include "tests/support/random_models.h"

namespace reachflow::testing {
namespace {

constexpr int runs_per_model = 6;

/// Runs the method of the configuration even on models for which `verify` would not choose it.
std::unique_ptr<Strategy> make_requested_invariant_strategy(const StrategyContext& context) {
  const ProofMethod method = context.configuration.method.value();
  return make_invariant_strategy(
      context, context.model.system.is_relational ? ProofMethod::Polyhedra : method,
      SchedulingParameters());
}

/// Returns the verdicts of all methods that reach one within a short timeout.
std::vector<Verdict> collect_verdicts(const Model& model) {
  const Deadline deadline(Deadline::Clock::now() + std::chrono::milliseconds(100), nullptr);
  std::vector<Verdict> verdicts{*decide(model, {{}, deadline}).report.verdict};
  WorkerPool workers(1);
  for (const ProofMethod method : {ProofMethod::Flowpipe, ProofMethod::Paving,
                                   ProofMethod::Constraints, ProofMethod::Polyhedra}) {
    if (model.system.is_discrete() && method >= ProofMethod::Constraints) continue;
    const Deadline search_deadline(Deadline::Clock::now() + std::chrono::milliseconds(15), nullptr);
    Portfolio portfolio(model, {.method = method}, search_deadline, workers,
                        std::array<StrategyFactory, 1>{make_requested_invariant_strategy});
    for (int step = 0; step < 12 && portfolio.run_next_step();) ++step;
    if (is_conclusive(portfolio.get_result()))
      verdicts.push_back(get_verdict(portfolio.get_result()));
  }
  return verdicts;
}

struct OutcomeCounts {
  int safe_count = 0;
  int unsafe_count = 0;
  int contained_count = 0;
};

void check_enclosures(const std::string& text, const RecordedAnalysis& analysis,
                      OutcomeCounts& counts) {
  std::vector<RecordedAnalysis> analyses{analysis};
  // A redundant derivative constraint selects the polyhedral engine.
  if (const std::size_t position = text.find("ode { x' in"); position != std::string::npos)
    analyses.push_back(analyze_text(std::string(text).insert(position + 5, " x' <= 9 &")));
  for (RecordedAnalysis& candidate : analyses) {
    if (candidate.report.completed != true || candidate.segments.empty()) continue;
    candidate.model = analysis.model;
    const std::string violation = find_uncovered_sample(candidate, runs_per_model);
    EXPECT_TRUE(violation.empty() || violation == "no run could be simulated") << violation;
    counts.contained_count += violation.empty() ? 1 : 0;
  }
}

/// Returns the range of x over `runs_per_model` simulated runs.
std::optional<Interval> simulate_range(const Model& model) {
  std::optional<Interval> simulated_range;
  for (int run = 0; run < runs_per_model; ++run) {
    for (const TrajectorySample& sample : simulate_reference_run(model, run))
      simulated_range = compute_hull(simulated_range.value_or(sample.state[0]), sample.state[0]);
  }
  return simulated_range;
}

/// A proof about an abstraction has no enclosure to check, so expect that it fails for a violated
/// upper bound and for a violated lower bound.
void expect_no_proof_of_violation(const std::string& text, const Interval& simulated_range) {
  for (const std::string& violated :
       {fmt::format("unsafe {{ x >= {:.6f} }}", simulated_range.get_upper() - 0.002),
        fmt::format("unsafe {{ x <= {:.6f} }}", simulated_range.get_lower() + 0.002)})
    EXPECT_NE(decide_text(text + violated, {}, std::chrono::milliseconds(200)).verdict,
              Verdict::Safe)
        << text << violated;
}

/// The bound on x is slightly inside, slightly outside or far outside the simulated range,
/// depending on `seed`.
void check_verdicts(const std::string& text, const Model& model, int seed, OutcomeCounts& counts) {
  const std::optional<Interval> simulated_range = simulate_range(model);
  if (!simulated_range) return;
  if (!model.system.network->abstractions.empty())
    expect_no_proof_of_violation(text, *simulated_range);
  const double margin = std::array{-0.002, 0.02, 0.5}.at(seed % 3);
  const std::string property =
      seed % 2 == 0
          ? fmt::format("unsafe {{ x >= {:.6f} }}", simulated_range->get_upper() + margin)
          : fmt::format("unsafe {{ x <= {:.6f} }}", simulated_range->get_lower() - margin);
  SCOPED_TRACE(property);
  std::vector<Verdict> verdicts = collect_verdicts(parse_test_model(text + property).model);
  verdicts.push_back(*analyze_text(text + property).report.verdict);
  const bool is_safe = std::ranges::count(verdicts, Verdict::Safe) > 0;
  const bool is_unsafe = std::ranges::count(verdicts, Verdict::Unsafe) > 0;
  EXPECT_FALSE(is_safe && (is_unsafe || margin < 0));
  counts.safe_count += is_safe ? 1 : 0;
  counts.unsafe_count += is_unsafe ? 1 : 0;
}

TEST(CrossCheck, AllInitialConstraintsAreRetained) {
  for (int seed = 0; seed < 20; ++seed) {
    // The first constraint implies |x + y| <= 0.6, and x + y changes by at most 0.1.
    const std::string text = make_constrained_initial_set_model(seed) +
                             "unsafe { { x + y >= 0.75 } { x + y <= -0.75 } }";
    EXPECT_EQ(analyze_text(text).report.verdict, Verdict::Safe) << text;
  }
}

TEST(CrossCheck, AbstractionDoesNotProveViolatedProperty) {
  for (int seed = 0; seed < 30; ++seed) {
    const std::string text = make_abstraction_model(seed);
    expect_no_proof_of_violation(text, simulate_range(parse_test_model(text).model).value());
  }
}

TEST(CrossCheck, ZeroTimeJumpsAreCovered) {
  OutcomeCounts counts;
  for (int seed = 0; seed < 60; ++seed) {
    const std::string text = make_zero_time_model(seed);
    SCOPED_TRACE(text);
    const RecordedAnalysis analysis = analyze_text(text);
    check_enclosures(text, analysis, counts);
    const std::optional<Interval> simulated_range = simulate_range(analysis.model);
    if (simulated_range && text.contains("x' = n"))
      expect_no_proof_of_violation(text, *simulated_range);
  }
  EXPECT_GT(counts.contained_count, 40);
}

TEST(CrossCheck, EnclosuresContainRunsAndVerdictsAgree) {
  const int model_count = get_random_model_count(156);
  // `--gtest_random_seed=K` selects the K-th batch of seeds, for running several processes in
  // parallel.
  const int first_seed = model_count * GTEST_FLAG_GET(random_seed);
  OutcomeCounts counts;
  for (int seed = first_seed; seed < first_seed + model_count; ++seed) {
    const std::string text = make_random_model(seed);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    const RecordedAnalysis analysis = analyze_text(text);
    check_enclosures(text, analysis, counts);
    check_verdicts(text, analysis.model, seed, counts);
  }
  EXPECT_GT(counts.contained_count, model_count / 2);
  EXPECT_GT(counts.safe_count, model_count / 4);
  EXPECT_GT(counts.unsafe_count, model_count / 5);
  RecordProperty("tally", fmt::format("{} enclosures, {} safe, {} unsafe", counts.contained_count,
                                      counts.safe_count, counts.unsafe_count));
}

}  // namespace
}  // namespace reachflow::testing
