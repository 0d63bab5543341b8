// Tests with known results for the reductions that discard a set, a jump or a constraint.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cfenv>

#include "core/certificate/check_certificate.h"
#include "core/verify/analysis_attempt.h"
#include "core/verify/decide.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

/// x increases in mode a, whose urgent jump synchronizes with a jump guarded by `partner_guard`. y'
/// = `rate`.
std::string make_urgent_label_model(const std::string& rate, const std::string& partner_guard,
                                    const std::string& unsafe) {
  return fmt::format(R"(hybrid reachability {{
    state var x, y
    setting {{ time unbounded  max jumps unbounded }}
    automaton p {{
      modes {{ a {{ ode {{ x' = 1 }} }}  b {{ ode {{ x' = 0 }} }} }}
      jumps {{ a -> b  label {{ go }}  urgent }}
      init {{ a {{ }} }}
    }}
    automaton q {{
      modes {{ c {{ ode {{ y' = {} }} }} }}
      jumps {{ c -> c  label {{ go }}  guard {{ {} }} }}
    }}
    init {{ x = 0  y = 0 }}
  }}
  unsafe {{ {} }})",
                     rate, partner_guard, unsafe);
}

TEST(Urgency, StrictGuardBlocksTimeOnlyInItsInterior) {
  for (const auto& [rate, guard, unsafe, expected] :
       std::vector<std::tuple<std::string, std::string, std::string, Verdict>>{
           {"0", "y > 0", "x >= 5", Verdict::Unsafe},
           {"0", "y >= 0", "x >= 5", Verdict::Safe},
           {"1", "y > 2", "x > 2", Verdict::Safe},
           {"1", "y > 2", "x >= 2", Verdict::Unsafe},
           {"1", "y > 2  y < 2", "x >= 5", Verdict::Unsafe},
           {"1", "y >= 2  y < 2", "x >= 5", Verdict::Unsafe},
           // The run leaves the corner of the guard immediately.
           {"-1", "x > 0  y >= 0", "x >= 5", Verdict::Unsafe}}) {
    const std::string text = make_urgent_label_model(rate, guard, unsafe);
    SCOPED_TRACE(text);
    const bool is_safe = expected == Verdict::Safe;
    EXPECT_EQ(
        decide_text(text, {}, std::chrono::seconds(is_safe ? 60 : 1)).verdict == Verdict::Safe,
        is_safe);
    if (!is_safe) {
      EXPECT_EQ(find_uncovered_sample(analyze_text(text, {"time 6 max jumps 1"})), "");
    }
  }
}

TEST(Urgency, GuardWithLargeRationalCoefficientIsExact) {
  const std::string text = read_file("tests/traps/long_coefficient_urgent.model");
  const std::vector<std::string> settings{"time unbounded max jumps unbounded"};
  EXPECT_EQ(
      decide_text(replace_all_occurrences(text, "x >= 1 }", "x >= 4.756 }"), settings).verdict,
      Verdict::Unsafe);
  EXPECT_EQ(
      decide_text(replace_all_occurrences(text, "x >= 1 }", "x >= 4.757 }"), settings).verdict,
      Verdict::Safe);
}

TEST(UndefinedTerms, PreventCounterexampleEvenIfTheyCancel) {
  for (const std::string& text :
       {make_continuous_model("x", "time 1", "x' = 0", "x = -2") + "unsafe { x + 0*log(x) <= -1 }",
        make_continuous_model("x", "time 1", "x' = 0", "x = 0") + "unsafe { (1/x)^0 >= 1 }",
        make_continuous_model("x", "time 1", "x' = 0",
                              "tm var a  x = a + 0*log(a)  a in [-2, -1]") +
            "unsafe { x <= 0 }",
        make_hybrid_model("x", "time 1 max jumps 1", "a { ode { x' = 0 } } b { ode { x' = 0 } }",
                          "a -> b reset { x' := 1 + 0*sqrt(x) }", "a { x = -1 }") +
            "unsafe { b { } }",
        make_hybrid_model("x", "time 3 max jumps 0", "a { ode { x' = -1 } inv { 0*sqrt(x) <= 1 } }",
                          "", "a { x = 1 }") +
            "unsafe { x <= -1 }"}) {
    EXPECT_NE(analyze_text(text).report.verdict, Verdict::Unsafe) << text;
    EXPECT_NE(decide_text(text, {}, std::chrono::milliseconds(200)).verdict, Verdict::Unsafe)
        << text;
  }
  EXPECT_EQ(decide_text(make_continuous_model("x", "time 1", "x' = 0", "x = 2") +
                        "unsafe { sqrt(x) - sqrt(x) >= -1 }")
                .verdict,
            Verdict::Unsafe);
}

TEST(Underflow, FinalSetContainsExactSolution) {
  RandomSource random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const int rate_exponent = random.draw_integer(900, 1000);
    const int time_exponent = random.draw_integer(15, 27);
    const std::string equation = random.draw_choice({"R", "R", "y", "R*(1 + z^2)", "[1, 1]*R + z"});
    const std::string text = replace_all_occurrences(
        make_continuous_model("x, y, z", fmt::format("time 1e-{}", time_exponent),
                              fmt::format("x' = {}  y' = 0  z' = 0", equation),
                              "x = 0  y = R  z = 0"),
        "R", fmt::format("2^-{}", rate_exponent));
    const Interval enclosure = get_final_interval(analyze_text(text));
    EXPECT_TRUE(contains_rational(enclosure, (Rational(1) >> rate_exponent) /
                                                 Rational("1" + std::string(time_exponent, '0'))))
        << text;
    EXPECT_LT(enclosure.get_width(), 1e-50) << text;
  }
}

TEST(JumpBound, EveryMethodReportsTruncatedCoverage) {
  const Model model =
      parse_test_model(
          make_hybrid_model("x", "time unbounded  max jumps 0",
                            "a { ode { x' = 2 - x } inv { x <= 1 } } b { ode { x' = 0 } }",
                            "a -> b guard { x >= 1 }", "a { x = 0 }") +
          "unsafe { b { } }")
          .model;
  WorkerPool workers(1);
  for (const ProofMethod method :
       {ProofMethod::Flowpipe, ProofMethod::Paving, ProofMethod::Polyhedra}) {
    const auto [report, certificate] = decide(model, {method, {}});
    ASSERT_EQ(report.verdict, Verdict::Safe) << get_method_name(method);
    EXPECT_TRUE(report.cut_by_jump_bound) << get_method_name(method);
    EXPECT_TRUE(check_certificate(model, *certificate, {}, workers).value().is_cut_by_jump_bound);
  }
}

TEST(JumpBound, PolyhedralSegmentsHaveMinimumJumpCount) {
  const std::string text = make_hybrid_model(
      "x, y", "time 2  max jumps 1",
      "a { ode { x' = 0  y' = 0*x  x' - y' <= 1000 } inv { 2*x + 2*y - 0.5*x^2 <= 2 } }",
      "a -> a guard { 2*x + 2*y - 0.5*x^2 = 2 }",
      "a { tm var p, q  x = p  y = q + 0.25*p^2  p in [-1, 1]  q in [0, 1] }");
  const RecordedAnalysis analysis = analyze_text(text);
  ASSERT_EQ(analysis.report.completed, true);
  EXPECT_LE(std::ranges::max(analysis.segments, {}, &SegmentRecord::jump_count).jump_count, 1);
  EXPECT_TRUE(std::ranges::any_of(analysis.segments, [](const SegmentRecord& row) {
    return row.jump_count == 0 && row.time.contains(0) && row.box[0].contains(0) &&
           row.box[1].contains(0);
  }));
}

TEST(SafetyMargin, UsesUnitsOfOriginalConstraint) {
  // With 40 more states, only the constraint's function is computed (output projection).
  for (const int extra_count : {0, 40}) {
    std::string variables = "x, y";
    for (int i = 0; i < extra_count; ++i) variables += fmt::format(", z{}", i);
    const std::string model =
        make_continuous_model(variables, "time 1", "x' = 0  y' = 0", "x = 0  y in [0, 1]");
    for (const auto& [unsafe, expected] :
         std::vector<std::pair<std::string, double>>{{"0.001*x + y >= 1.01", 0.01},
                                                     {"1000*x + y >= 1.01", 0.01},
                                                     {"-100*y <= -101", 1},
                                                     {"100*y >= 101  0.001*y <= 7", 1},
                                                     {"{ y >= 3 } { 0.5*y^2 >= 0.75 }", 0.25}}) {
      const std::string text = model + "unsafe { " + unsafe + " }";
      for (const Report& report : {analyze_text(text).report, decide_text(text)}) {
        EXPECT_LE(report.margin, expected) << unsafe;
        EXPECT_GT(report.margin, 0.999 * expected) << unsafe;
      }
    }
  }
}

TEST(ZenoRuns, DivergingCounterTerminatesAnalysisWithReason) {
  const Report report = analyze_text(read_file("tests/traps/zeno_counter.model")).report;
  EXPECT_EQ(report.completed, false);
  EXPECT_THAT(report.reason, ::testing::HasSubstr("infinitely many jumps at t = 3"));
}

TEST(ZenoRuns, CounterexampleHasExactCounterValue) {
  const Report report = decide_text(replace_all_occurrences(
      read_file("tests/traps/zeno_counter.model"), "h >= 5.1", "v >= 2  v <= 2.4  h <= 0.2"));
  ASSERT_EQ(report.verdict, Verdict::Unsafe);
  EXPECT_EQ(report.counterexample->state.back().second, Interval(2));
}

TEST(Deadline, InterruptsMultiprecisionStep) {
  std::string variables = "x0";
  std::string equations = "x0' = 0";
  std::string initial;
  for (int i = 1; i < 12; ++i) {
    variables += fmt::format(", x{}", i);
    equations += fmt::format("  x{0}' = tan(0.3*x{1})*sin(x{0}) - x{0}", i, i - 1);
    initial += fmt::format("x{} in [0.5, 0.500001]  ", i);
  }
  const Model model =
      parse_test_model(make_continuous_model(variables, "time 1", equations, initial)).model;
  const Deadline deadline(Deadline::Clock::now() + std::chrono::milliseconds(20), nullptr);
  WorkerPool workers(1);
  const AnalysisAttempt attempt = run_analysis_attempt(
      model, std::nullopt, {{{.level = 3, .bits = 256}, deadline}, {}}, workers, nullptr);
  ASSERT_TRUE(attempt.exploration.get_termination());
  EXPECT_EQ(attempt.exploration.get_termination()->cause, EarlyTermination::Cause::Timeout);
  EXPECT_EQ(attempt.analysis.segment_count, 0);
}

#ifdef __x86_64__
TEST(FloatingPointEnvironment, IsSetOnEntryAndRestoredOnExit) {
  const std::string text =
      make_hybrid_model("x", "time 1 max jumps 1", "a { ode { x' = 0 } } b { ode { x' = 0 } }",
                        "a -> b reset { x' := x*1e160*1e160 }", "a { x = 1e-310 }") +
      "unsafe { b { x >= 1 } }";
  constexpr unsigned flush_to_zero_bits = 0x8040;
  const unsigned saved = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(saved | flush_to_zero_bits);
  std::fesetround(FE_DOWNWARD);
  const std::array reports{analyze_text(text, {}, 2).report,
                           decide_text(text, {}, std::chrono::milliseconds(200))};
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  EXPECT_EQ(__builtin_ia32_stmxcsr() & flush_to_zero_bits, flush_to_zero_bits);
  std::fesetround(FE_TONEAREST);
  __builtin_ia32_ldmxcsr(saved);
  for (const Report& report : reports) EXPECT_NE(report.verdict, Verdict::Safe);
}
#endif

}  // namespace
}  // namespace reachflow::testing
