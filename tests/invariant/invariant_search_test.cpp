#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>

#include "core/certificate/check_certificate.h"
#include "core/model/transforms/restart.h"
#include "core/verify/decide.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

using ::testing::HasSubstr;

DecisionResult verify_model_with_timeout(
    const Model& model, std::optional<ProofMethod> method = {}, int thread_count = 2,
    std::chrono::milliseconds timeout = std::chrono::seconds(60)) {
  return decide(model, {method, {Deadline::Clock::now() + timeout, nullptr}, thread_count});
}

std::string get_check_failure(const Model& model, const Certificate& certificate,
                              std::vector<StateCell>* reach_tube = nullptr) {
  WorkerPool workers(2);
  const CertificateCheckResult proof =
      check_certificate(model, certificate, {}, workers, reach_tube);
  return proof ? "" : format_check_failure(proof.error());
}

/// Counts the samples of three long simulations that lie in no cell of `reach_tube`, with a
/// tolerance for the simulation error.
int count_uncovered_samples(const Model& model, const std::vector<StateCell>& reach_tube) {
  int count = 0;
  for (int seed = 0; seed < 3; ++seed) {
    Model bounded = replace_horizon(model, 60);
    bounded.specification.bounds.max_jumps = 60;
    const std::vector<TrajectorySample> samples = simulate_reference_run(bounded, seed);
    EXPECT_FALSE(samples.empty());
    for (const TrajectorySample& sample : samples) {
      const auto contains_sample = [&](const StateCell& cell) {
        for (int i = 0; i < model.system.declared_count; ++i) {
          if (!cell.box[i].intersects(Interval::from_midpoint_radius(sample.state[i], 1e-7)))
            return false;
        }
        return cell.mode == sample.mode;
      };
      count += std::ranges::any_of(reach_tube, contains_sample) ? 0 : 1;
    }
  }
  return count;
}

/// Returns a stable model with an input. `kind` is 0 for one mode, 1 for a map, and 2 for two modes
/// with hysteresis.
std::string make_random_stable_model(RandomSource& random, int kind) {
  const auto draw_number = [&](double lo, double hi) {
    return fmt::format("({:.2f})", random.draw_uniform_real(lo, hi));
  };
  const auto make_vector_field = [&](const char* sign, const std::string& decay,
                                     const std::string& offset) {
    return fmt::format(
        "x' {0} {1}*x + {3}*y + {4}*sin(y) + {2}  y' {0} {1}*y + {5}*x + [-0.05, 0.05]", sign,
        decay, offset, draw_number(0, 0.3), draw_number(-0.1, 0.1), draw_number(-0.3, 0));
  };
  const std::string start = "x in [0, 0.2]  y in [-0.3, 0]";
  const std::string property = "unsafe { x^2 + y^2 >= 9 }";
  if (kind == 0) {
    return make_continuous_model(
               "x, y", "time unbounded",
               make_vector_field("=", draw_number(-1, -0.6), draw_number(-0.5, 0.5)), start) +
           property;
  }
  if (kind == 1) {
    return fmt::format(
        "discrete reachability {{ state var x, y setting {{ steps unbounded }} map {{ {} }} init "
        "{{ {} }} }} {}",
        make_vector_field(":=", draw_number(-0.5, 0.5), draw_number(-0.5, 0.5)), start, property);
  }
  const std::string up = make_vector_field("=", "-1", "1");
  return fmt::format(R"(hybrid reachability {{
    state var x, y  setting {{ time unbounded  max jumps unbounded }}
    modes {{ up {{ nonpoly ode {{ {} }} inv {{ x <= 0.5 }} }}
             down {{ nonpoly ode {{ {} }} inv {{ x >= -0.5 }} }} }}
    jumps {{ up -> down guard {{ x >= 0.4 }} reset {{ y' := 0.5*y + [0.2, 0.3] }}
             down -> up guard {{ x = -0.5 }} }}
    init {{ up {{ {} }} }} }} {})",
                     up, make_vector_field("=", "-1", "(-1)"), start, property);
}

TEST(InvariantSearch, ReachTubeContainsLongSimulations) {
  for (int seed = 0; seed < 18; ++seed) {
    RandomSource random(seed);
    const std::string text = make_random_stable_model(random, seed % 3);
    const Model model = parse_test_model(text).model;
    for (const ProofMethod method : {ProofMethod::Flowpipe, ProofMethod::Paving,
                                     ProofMethod::Constraints, ProofMethod::Polyhedra}) {
      if (model.system.is_discrete() && method == ProofMethod::Polyhedra) continue;
      const auto [report, certificate] = verify_model_with_timeout(model, method);
      ASSERT_TRUE(certificate) << text << report.reason;
      std::vector<StateCell> reach_tube;
      ASSERT_EQ(get_check_failure(model, *certificate, &reach_tube), "") << text;
      ASSERT_EQ(count_uncovered_samples(model, reach_tube), 0) << text << get_method_name(method);
      if (seed >= 6) continue;
      Certificate without_hints = *certificate;
      without_hints.settings.hints = {.max_step_size = infinity};
      reach_tube.clear();
      ASSERT_EQ(get_check_failure(model, without_hints, &reach_tube), "")
          << text << get_method_name(method);
      ASSERT_EQ(count_uncovered_samples(model, reach_tube), 0) << text << get_method_name(method);
    }
  }
}

TEST(InvariantSearch, CheckerRejectsAMissingOrUnsafeCell) {
  const Model model =
      parse_test_model(make_continuous_model("x, y", "time unbounded", "x' = y - x  y' = -x - y",
                                             "x in [1, 1.1]  y = 0") +
                       "unsafe { y <= -0.4 }")
          .model;
  for (const ProofMethod method :
       {ProofMethod::Flowpipe, ProofMethod::Paving, ProofMethod::Constraints}) {
    const std::optional<Certificate> complete =
        verify_model_with_timeout(model, method).certificate;
    ASSERT_TRUE(complete) << get_method_name(method);
    // A run may converge without a further cut point, so remove the cell of its first one.
    Certificate incomplete = *complete;
    const Box required = method == ProofMethod::Flowpipe ? complete->cells.at(0).box : Box{1.05, 0};
    const auto removed = std::erase_if(incomplete.cells, [&](const StateCell& cell) {
      return std::ranges::equal(cell.box, required, &Interval::contains);
    });
    EXPECT_GE(removed, 1U);
    EXPECT_THAT(get_check_failure(model, incomplete), HasSubstr("not contained in the union"))
        << get_method_name(method);
    Certificate enlarged = *complete;
    enlarged.cells.push_back({{}, {{0, 0.1}, {-0.5, -0.45}}});
    EXPECT_THAT(get_check_failure(model, enlarged), HasSubstr("intersects the unsafe set"))
        << get_method_name(method);
  }
}

TEST(InvariantSearch, CheckerRequiresEveryCellOfAnOrbit) {
  const Model model =
      parse_test_model(R"(discrete reachability { state var x setting { steps unbounded }
    map { x' := 3.5*x*(1 - x) } init { x = 0.5 } } unsafe { x in [0.55, 0.8] })")
          .model;
  const std::optional<Certificate> complete =
      verify_model_with_timeout(model, ProofMethod::Paving).certificate;
  ASSERT_TRUE(complete);
  double x = 0.5;
  for (int step = 0; step < 12; ++step) {
    x = 3.5 * x * (1 - x);
    Certificate incomplete = *complete;
    std::erase_if(incomplete.cells, [&](const StateCell& cell) { return cell.box[0].contains(x); });
    EXPECT_NE(get_check_failure(model, incomplete), "") << x;
  }
}

TEST(InvariantSearch, ConstraintMethodSupportsANonSmoothField) {
  const Model model = parse_test_model(R"(hybrid reachability { state var h
    setting { time unbounded max jumps 0 }
    modes { m { nonpoly ode { h' = [0, 1] - sqrt(h) } inv { h >= 0 } } }
    init { m { h in [0, 0.5] } } } unsafe { h >= 1.05 })")
                          .model;
  const Report report = verify_model_with_timeout(model).report;
  EXPECT_EQ(report.verdict, Verdict::Safe);
  EXPECT_EQ(report.method, "constraints");
}

TEST(InvariantSearch, DoesNotProveASlowDriftSafe) {
  const Model model = parse_test_model(make_continuous_model("x, y", "time unbounded",
                                                             "x' = -x  y' = 1e-9", "x = 1  y = 0") +
                                       "unsafe { y >= 1 }")
                          .model;
  const Report report =
      verify_model_with_timeout(model, {}, 2, std::chrono::milliseconds(500)).report;
  EXPECT_EQ(report.verdict, Verdict::Unknown);
  EXPECT_THAT(report.reason, HasSubstr("y may need a bound"));
}

TEST(InvariantSearch, RequiresBoundsOnlyInTheConeOfInfluence) {
  const auto compute_verdict = [](const std::string& rate) {
    const std::string text =
        make_continuous_model("x, t", "time unbounded", "t' = 1  x' = " + rate, "x = 1  t = 0");
    return verify_model_with_timeout(parse_test_model(text + "unsafe { x >= 2 }").model, {}, 2,
                                     std::chrono::milliseconds(500))
        .report.verdict;
  };
  EXPECT_EQ(compute_verdict("-x"), Verdict::Safe);
  EXPECT_EQ(compute_verdict("-x + 1e-12*t"), Verdict::Unknown);
}

TEST(InvariantSearch, ProvesALongBoundedHorizon) {
  const Model model =
      parse_test_model(read_file("models/unbounded/henon.model"), {"steps 200"}).model;
  const Report report = decide(model, {{}, {}, 2}).report;
  EXPECT_EQ(report.verdict, Verdict::Safe);
  EXPECT_EQ(report.method, "paving");
}

TEST(InvariantSearch, CertificateIsIndependentOfTheThreadCount) {
  const Model model = parse_test_model(read_file("models/unbounded/radiator.model")).model;
  const DecisionResult serial = verify_model_with_timeout(model, {}, 1);
  const DecisionResult parallel = verify_model_with_timeout(model, {}, 3);
  ASSERT_TRUE(serial.certificate && parallel.certificate);
  EXPECT_TRUE(std::ranges::equal(serial.certificate->cells, parallel.certificate->cells, {},
                                 &StateCell::box, &StateCell::box));
}

TEST(DiscreteAnalysis, EnclosesTheExactIterates) {
  const RecordedAnalysis analysis =
      analyze_text(R"(discrete reachability { state var x, y setting { steps 8 }
    map { x' := 1 - 1.4*x^2 + y  y' := 0.3*x } init { x in [0, 0.001]  y = 0 } })");
  ASSERT_TRUE(analysis.report.final);
  Box endpoint_hull;
  for (const Rational& start : {Rational(0), Rational(1, 1000)}) {
    Rational x = start;
    Rational y = 0;
    for (int step = 0; step < 8; ++step) {
      const Rational next = 1 - Rational(7, 5) * x * x + y;
      y = Rational(3, 10) * x;
      x = next;
    }
    EXPECT_TRUE(contains_rational((*analysis.report.final)[0], x));
    EXPECT_TRUE(contains_rational((*analysis.report.final)[1], y));
    extend_hull(endpoint_hull, {enclose_rational(x)});
  }
  EXPECT_LT((*analysis.report.final)[0].get_width(), 1.01 * endpoint_hull[0].get_width());
}

}  // namespace
}  // namespace reachflow::testing
