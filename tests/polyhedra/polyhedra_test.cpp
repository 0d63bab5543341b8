#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cfenv>

#include "core/certificate/check_certificate.h"
#include "core/certificate/explore_polyhedra.h"
#include "core/invariant/enclosure_search.h"
#include "core/numeric/polyhedron.h"
#include "core/verify/decide.h"
#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

DecisionResult decide_model_with_timeout(const Model& model,
                                         std::optional<ProofMethod> method = {}) {
  return decide(model, {method, {Deadline::Clock::now() + std::chrono::seconds(60), nullptr}});
}

/// Evaluates a linear `expression` at `point`, independently of the polyhedral code.
RationalRange evaluate_rational_value(const Expression& expression,
                                      const std::vector<Rational>& point) {
  const std::vector<Expression>& parts = expression.get_operands();
  if (expression.get_kind() == Expression::NodeKind::Variable)
    return RationalRange(point[expression.get_index()]);
  if (expression.get_kind() == Expression::NodeKind::Product)
    return evaluate_rational_value(parts[0], point) * evaluate_rational_value(parts[1], point);
  RationalRange sum = expression.get_value();
  for (const Expression& part : parts) sum = sum + evaluate_rational_value(part, point);
  return sum;
}

bool is_feasible_point(const Conjunction& constraints, const std::vector<Rational>& point) {
  return std::ranges::all_of(constraints, [&](const Constraint& constraint) {
    const Rational value = evaluate_rational_value(constraint.value, point).lo;
    const auto is_ordered = [&](const Rational& a, const Rational& b) {
      return constraint.is_strict ? a < b : a <= b;
    };
    return (!constraint.lower || is_ordered(*constraint.lower, value)) &&
           (!constraint.upper || is_ordered(value, *constraint.upper));
  });
}

bool is_update_satisfied(const std::vector<Expression>& equations, const Conjunction& relation,
                         std::vector<Rational> point, const std::vector<Rational>& primed) {
  point.insert(point.end(), primed.begin(), primed.end());
  return is_feasible_point(relation, point) &&
         std::ranges::equal(equations, primed,
                            [&](const Expression& equation, const Rational& value) {
                              return evaluate_rational_value(equation, point).lo <= value &&
                                     value <= evaluate_rational_value(equation, point).hi;
                            });
}

void expect_valid_unsafe_run(const Model& model, const ExactRun& run) {
  const Automaton& automaton = *model.system.automaton;
  ASSERT_FALSE(run.empty());
  for (const ExactTrajectorySegment& segment : run) {
    const Mode& mode = automaton.get_mode(segment.mode);
    EXPECT_TRUE(is_feasible_point(mode.invariant, segment.start) &&
                is_feasible_point(mode.invariant, segment.end));
    std::vector<Rational> rates;
    for (std::size_t i = 0; i < segment.end.size() && segment.duration > 0; ++i)
      rates.emplace_back((segment.end[i] - segment.start[i]) / segment.duration);
    EXPECT_TRUE(segment.duration == 0 ? segment.start == segment.end
                                      : is_update_satisfied(mode.derivatives, mode.flow_relation,
                                                            segment.start, rates));
    if (&segment == &run.back()) break;
    const Jump& jump = *find_jump(automaton, segment.mode, segment.jump_number);
    const ExactTrajectorySegment& next = *std::next(&segment);
    EXPECT_TRUE(jump.target == next.mode && is_feasible_point(jump.guard, segment.end) &&
                is_update_satisfied(jump.reset, jump.reset_relation, segment.end, next.start));
  }
  EXPECT_TRUE(std::ranges::any_of(
      model.specification.get_unsafe_set(run.back().mode),
      [&](const Conjunction& part) { return is_feasible_point(part, run.back().end); }));
}

/// Expects SAFE for `function` > `bound`, and UNSAFE with a valid run for `function` >= `bound`.
void expect_exact_bound(const std::string& text, const std::string& function,
                        const std::string& bound, const std::vector<std::string>& settings = {}) {
  SCOPED_TRACE(function + " " + bound);
  EXPECT_EQ(
      decide_model_with_timeout(
          parse_test_model(fmt::format("{} unsafe {{ {} > {} }}", text, function, bound), settings)
              .model)
          .report.verdict,
      Verdict::Safe);
  const Model model =
      parse_test_model(fmt::format("{} unsafe {{ {} >= {} }}", text, function, bound), settings)
          .model;
  const Report report = decide_model_with_timeout(model).report;
  ASSERT_EQ(report.verdict, Verdict::Unsafe);
  expect_valid_unsafe_run(model, report.counterexample->exact);
}

constexpr const char* race_model =
    R"(hybrid reachability { state var x, y, n  setting { time unbounded  max jumps unbounded }
  modes { run { ode { x' <= y' & 0 <= x' & x' + y' <= 1/3 } inv { y <= 1 } } }
  jumps { run -> run  guard { y = 1  n <= 2 }  reset { x' + y' = x & y' >= 0 & x' >= 0 & n' := n + 1 } }
  init { run { x = 0  y = 0  n = 0 } } })";

TEST(PolyhedralAnalysis, DistinguishesStrictFromNonStrictBounds) {
  expect_exact_bound(race_model, "x", "4");
  expect_exact_bound(race_model, "x", "2", {"max jumps 1"});
  expect_exact_bound(race_model, "x + y", "0.1", {"time 0.3"});
  expect_exact_bound(race_model, "n", "1", {"time 3"});
}

TEST(PolyhedralAnalysis, ReportsTruncationByTheJumpBound) {
  EXPECT_TRUE(
      decide_model_with_timeout(
          parse_test_model(std::string(race_model) + "unsafe { x > 4 }", {"max jumps 2"}).model)
          .report.cut_by_jump_bound);
  EXPECT_FALSE(
      decide_model_with_timeout(
          parse_test_model(std::string(race_model) + "unsafe { x > 4 }", {"max jumps 30"}).model)
          .report.cut_by_jump_bound);
}

TEST(PolyhedralAnalysis, EnclosesTheFlowpipeOfARelationalModel) {
  const RecordedAnalysis analysis = analyze_text(std::string(race_model) + "unsafe { x - y > 0 }",
                                                 {"time 1.5", "max jumps 0", "fixed steps 0.25"});
  EXPECT_EQ(analysis.report.verdict, Verdict::Safe);
  EXPECT_EQ(analysis.segments.size(), 6);
  EXPECT_TRUE(analysis.report.final->at(0).contains({0, 0.25}));
  EXPECT_LT(analysis.report.final->at(0).get_width(), 0.2501);
  EXPECT_TRUE(analysis.report.final->at(1).contains({0, 0.5}));
}

TEST(PolyhedralAnalysis, ConvergesOnAnUnboundedSetByWidening) {
  const std::string counter =
      R"(hybrid reachability { state var x, y  setting { time unbounded  max jumps unbounded }
    modes { m { ode { } } }  jumps { m -> m  reset { x' := x + 1  y' := y + 2 } }  init { m { x >= 0  y = 2*x } } })";
  expect_exact_bound(counter, "y - 2*x", "0");
}

TEST(PolyhedralAnalysis, DoesNotTreatAnIrrationalConstantAsNondeterministic) {
  const std::string text = make_continuous_model("x", "time 1", "x' = sqrt(2) & x' <= 2", "x = 0") +
                           "unsafe { x^2 > 2 }";
  EXPECT_NE(analyze_text(text).report.verdict, Verdict::Unsafe);
}

TEST(PolyhedralAnalysis, ProvesFischersProtocolAndRefutesAShorterDelay) {
  for (const int process_count : {2, 3, 4}) {
    const std::string text =
        read_file(fmt::format("models/networks/fischer_{}.model", process_count));
    const Model model = parse_test_model(text).model;
    const DecisionResult proof = decide_model_with_timeout(model);
    ASSERT_TRUE(proof.certificate);
    const Model broken =
        parse_test_model(replace_all_occurrences(text, "wait = 2", "wait = 1.999")).model;
    expect_valid_unsafe_run(broken,
                            decide_model_with_timeout(broken).report.counterexample.value().exact);
    WorkerPool workers(1);
    EXPECT_FALSE(check_certificate(broken, *proof.certificate, {}, workers));
  }
}

TEST(PolyhedralAnalysis, RejectsACertificateWithAnyCellRemoved) {
  const Model model = parse_test_model(read_file("models/networks/fischer_2.model")).model;
  const Certificate complete = decide_model_with_timeout(model).certificate.value();
  WorkerPool workers(1);
  for (std::size_t i = 0; i < complete.cells.size(); ++i) {
    Certificate incomplete = complete;
    incomplete.cells.erase(incomplete.cells.begin() + static_cast<std::ptrdiff_t>(i));
    EXPECT_FALSE(check_certificate(model, incomplete, {}, workers)) << i;
  }
}

TEST(PolyhedralAnalysis, ProvesAModelWhoseRunsSlideAlongGuards) {
  const std::string text = read_file("models/unbounded/heating.model");
  const Model model = parse_test_model(text).model;
  const Certificate certificate =
      decide_model_with_timeout(model, ProofMethod::Polyhedra).certificate.value();
  WorkerPool workers(1);
  // A simulated room temperature falls to 15.8.
  EXPECT_FALSE(check_certificate(
      parse_test_model(text + "unsafe { { x1 <= 15.9 } { x2 <= 15.9 } { x3 <= 15.9 } }").model,
      certificate, {}, workers));
}

TEST(PolyhedralAnalysis, PreservesTheRoundingMode) {
  EXPECT_FALSE(Polyhedron(2).is_empty());
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST(PolyhedralAnalysis, WorkGrowsWithCoefficientBitLength) {
  const auto measure_work = [](int bit_count) {
    const Rational bound = Rational(mpz_class(1) << bit_count) + Rational(1, 3);
    Polyhedron triangle(2, to_linear_constraints({{0, infinity}, {0, infinity}}));
    triangle.intersect_set_with({{{0, 1}, {1, 1}}, LinearConstraint::Relation::LessEqual, bound});
    EXPECT_EQ(triangle.get_generators().vertices.size(), 3);
    const ScopedTimeout timeout([](double /*work*/) { return false; });
    EXPECT_EQ(triangle.compute_supremum({{0, 1}}), bound);
    return timeout.get_work();
  };
  EXPECT_GT(measure_work(20'000), 50 * measure_work(20));
}

TEST(PolyhedralAnalysis, EmitsSegmentsOnlyFromAnInductiveCandidate) {
  struct CountingSink final : ExplorationSink {
    struct DiscardingSink final : NodeSink {
      void add_segment(const FlowpipeSegment& /*segment*/) override {}
      void close_node(const NodeSummary& /*summary*/) override {}
    };
    std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override {
      jump_counts.push_back(node->jump_count);
      return std::make_unique<DiscardingSink>();
    }
    std::vector<std::int64_t> jump_counts;
  };
  const Model model = parse_test_model(race_model, {"time 7", "max jumps 5"}).model;
  Certificate candidate = find_polyhedral_enclosure(model, {});
  CountingSink sink;
  EXPECT_FALSE(explore_polyhedra(model, candidate, {}, sink).get_termination());
  // Each jump lowers x + y by 1, and x + y gains at most 7/3.
  EXPECT_THAT(sink.jump_counts, ::testing::ElementsAre(0, 1, 2));
  sink.jump_counts.clear();
  candidate.cells.pop_back();
  EXPECT_TRUE(explore_polyhedra(model, candidate, {}, sink).get_termination());
  EXPECT_TRUE(sink.jump_counts.empty());
}

}  // namespace
}  // namespace reachflow::testing
