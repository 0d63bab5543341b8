#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/verify/decide.h"
#include "core/verify/shard.h"
#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

using ::testing::HasSubstr;

void expect_unknown(const std::string& text, const std::string& cause,
                    std::chrono::seconds timeout = std::chrono::seconds(60)) {
  for (const Report& report : {analyze_text(text).report, decide_text(text, {}, timeout)}) {
    EXPECT_EQ(report.verdict, Verdict::Unknown) << text;
    EXPECT_THAT(report.reason, HasSubstr(cause)) << text;
  }
}

std::string make_decay_model(const std::string& invariant, const std::string& initial) {
  return make_hybrid_model("x, y", "time 1 max jumps 1",
                           "a { ode { x' = -x  y' = -y } inv { " + invariant + " } }", "",
                           "a { " + initial + " }");
}

TEST(Vacuity, ModelWithoutInitialStateIsUnknown) {
  for (const auto& [invariant, initial] : std::vector<std::pair<std::string, std::string>>{
           {"x <= 1", "x in [2, 3]  y = 0"},
           {"x < 2", "x in [2, 3]  y = 0"},
           {"x + y >= 1.5", "x in [0, 1]  y in [0, 1]  x + 2*y <= 1.5"},
           {"x*y >= 0.3", "x in [0, 1]  y in [0, 1]  x + y <= 1"},
           {"x^2 > 0.01", "x = 0.1  y = 0"},
           {"", "x in [0, 1]  y in [0, 1]  x + y >= 3"}})
    expect_unknown(make_decay_model(invariant, initial) + "unsafe { x >= 5 }", "no run starts");
  EXPECT_EQ(
      decide_text(make_decay_model("x <= 2", "x in [2, 3]  y = 0") + "unsafe { x >= 5 }").verdict,
      Verdict::Safe);
}

TEST(Vacuity, EmptyUnsafeSetIsUnknown) {
  const std::string model = make_decay_model("x <= 2", "x in [0, 1]  y = 0");
  for (const std::string unsafe : {"x >= 3  x <= -3", "x > 3  x <= 3", "x + y >= 9  x <= 4  y <= 4",
                                   "x^2 <= -1", "x*y >= 1  y*x <= 0", "exp(x) <= 0",
                                   "x^2 + y^2 <= 1  x + y >= 2", "{ x >= 3  x <= 2 } { 0*y >= 1 }"})
    expect_unknown(model + "unsafe { " + unsafe + " }", "no state satisfies the unsafe set");
  // An unsafe set that is disjoint from the invariant is a legitimate property.
  for (const std::string unsafe : {"x >= 3", "x >= 3  x <= 3", "{ x >= 3  x <= 2 } { y >= 1 }"})
    EXPECT_EQ(decide_text(model + "unsafe { " + unsafe + " }").verdict, Verdict::Safe) << unsafe;
}

TEST(Vacuity, ShardWithoutInitialStateIsSafe) {
  const Model model =
      parse_test_model(make_decay_model("x <= 1", "x in [0, 4]  y = 0") + "unsafe { x <= -1 }")
          .model;
  EXPECT_EQ(decide(make_shard(model, 2, 2), {.method = {}, .deadline = {}, .unsharded = &model})
                .report.verdict,
            Verdict::Safe);
}

/// A double integrator under u = -2 sign(x + v), with a matched disturbance. Runs reach x + v = 0
/// by t = 0.7, with x in [0.5, 0.9], and then slide with x' = -x.
std::string make_relay_model(const std::string& settings, const std::string& unsafe) {
  return make_hybrid_model(
             "x, v, t", settings,
             "above { ode { x' = v  v' = -2 + [-0.3, 0.3]  t' = 1 } inv { x + v >= 0 } }"
             "below { ode { x' = v  v' = 2 + [-0.3, 0.3]  t' = 1 } inv { x + v <= 0 } }",
             "above -> below guard { x + v = 0 }  below -> above guard { x + v = 0 }",
             "above { x in [0.9, 1.1]  v in [-0.1, 0.1]  t = 0 }") +
         "unsafe { " + unsafe + " }";
}

TEST(SlidingMode, SafeVerdictRequiresSafeSlidingMotion) {
  for (const std::string settings : {"time 5 max jumps 100", "local time 5 max jumps 4"}) {
    expect_unknown(make_relay_model(settings, "t >= 3  x >= 0.06"), "chattering between two modes");
    const Report report = decide_text(make_relay_model(settings, "t >= 3  x >= 0.2"));
    EXPECT_EQ(report.verdict, Verdict::Safe) << report.reason;
  }
}

TEST(SlidingMode, IsNotDetectedAtTransversalCrossing) {
  const std::string text =
      make_hybrid_model("x, y", "time 4 max jumps 10",
                        "above { ode { x' = -1 - 0.1*sin(y)  y' = 1 } inv { x >= 0 } }"
                        "below { ode { x' = -0.5 - 0.1*sin(y)  y' = 0 } inv { x <= 0 } }",
                        "above -> below guard { x = 0 }  below -> above guard { x = 0 }",
                        "above { x = 1  y = 0 }") +
      "unsafe { y >= 1.5 }";
  EXPECT_EQ(decide_text(text).verdict, Verdict::Safe);
  expect_unknown(replace_all_occurrences(text, "-0.5 - 0.1", "0.5 - 0.1"),
                 "chattering between two modes");
}

/// x reaches the switching surface at about t = 1, and the sliding motion reaches the unsafe set.
std::string make_chattering_model(const std::string& below, const std::string& above,
                                  const std::string& jumps, const std::string& more_modes = "") {
  return make_hybrid_model("x, t, n", "time 10 max jumps 20",
                           fmt::format("up {{ ode {{ x' = 1  t' = 1 }} inv {{ {} }} }} "
                                       "down {{ ode {{ x' = -1  t' = 1 }} inv {{ {} }} }} {}",
                                       below, above, more_modes),
                           jumps, "up { x = -1  t = 0  n = 0 }") +
         "unsafe { up { t >= 5 } }";
}

TEST(SlidingMode, IsDetectedForEachFormOfSwitchingSurface) {
  const auto make_jumps = [](const std::string& level, const std::string& clause) {
    return fmt::format("up -> down guard {{ x >= {0} }} {1}  down -> up guard {{ x <= {0} }} {1}",
                       level, clause);
  };
  const std::string plain = make_chattering_model("x <= 0", "x >= 0", make_jumps("0", ""));
  for (const std::string& text :
       {plain, make_chattering_model("x <= 0", "x >= 0", make_jumps("0", "reset { n' := n + 1 }")),
        make_chattering_model("x <= 0", "x >= 0", make_jumps("0", "reset { x' := 0 }")),
        make_chattering_model("x <= 0.01*t^2", "0.01*t^2 <= x", make_jumps("0.01*t^2", "")),
        make_chattering_model("x <= sqrt(2)", "x >= sqrt(2)", make_jumps("sqrt(2)", "")),
        make_chattering_model("", "", make_jumps("0  t >= 0", "urgent")),
        replace_all_occurrences(plain, "time 10", "local time 2")}) {
    expect_unknown(text, "chattering between two modes", std::chrono::seconds(1));
    const std::string safe_text = replace_all_occurrences(text, "t >= 5", "x >= 3");
    EXPECT_EQ(decide_text(safe_text).verdict, Verdict::Safe) << safe_text;
  }
}

TEST(SlidingMode, IsDetectedAfterManyJumpsInUnboundedTime) {
  const std::string text =
      make_hybrid_model("x, t, c", "time unbounded max jumps unbounded",
                        "up { ode { x' = 1  t' = 1  c' = 1 } inv { x <= 0  c <= 1 } }"
                        "down { ode { x' = -1  t' = 1  c' = 1 } inv { x >= 0  c <= 1 } }",
                        "up -> down guard { x >= 0 }  down -> up guard { x <= 0 }  up -> up guard "
                        "{ c = 1 } reset { c' := 0 }",
                        "up { x = -500.5  t = 0  c = 0 }");
  const Report report = decide_text(text + "unsafe { t >= 600 }", {}, std::chrono::seconds(3));
  EXPECT_THAT(report.reason, HasSubstr("t = 500.5 by chattering between two modes"));
}

TEST(SlidingMode, ContinuesOnIntersectionOfTwoSurfaces) {
  const std::string relay = R"(automaton NAME_relay {
    modes { up { ode { NAME' = 1 } inv { NAME <= 0 } }  down { ode { NAME' = -1 } inv { NAME >= 0 } } }
    jumps { up -> down guard { NAME >= 0 }  down -> up guard { NAME <= 0 } }
    init { up { } } } )";
  expect_unknown("hybrid reachability { state var x, y, t  setting { time 10 max jumps 20 }" +
                     replace_all_occurrences(relay, "NAME", "x") +
                     replace_all_occurrences(relay, "NAME", "y") +
                     "automaton clock { modes { on { ode { t' = 1 } } } }"
                     "init { x = -1  y = -2  t = 0 } } unsafe { t >= 5 }",
                 "chattering between two modes");
}

TEST(SlidingMode, IsNotDetectedOnTheBoundaryOfBothInvariants) {
  const std::string text =
      make_hybrid_model("x, y", "time 5 max jumps 10",
                        "left { ode { x' = 1  y' = 1 } inv { x <= 0  y <= 1 } }"
                        "right { ode { x' = 1  y' = 1 } inv { x >= 0  y <= 1 } }",
                        "left -> right guard { x = 0 }  right -> left guard { x = 0 }",
                        "left { x = -1  y = 0 }") +
      "unsafe { y >= 2 }";
  EXPECT_EQ(decide_text(text).verdict, Verdict::Safe);
}

TEST(SlidingMode, IsNotDetectedWhereUrgencyBlocksTime) {
  const std::string text = make_chattering_model(
      "", "", "up -> down guard { x >= 0 } urgent  down -> up guard { x >= 0 } urgent");
  EXPECT_EQ(decide_text(text).verdict, Verdict::Safe);
}

TEST(SlidingMode, RetainsOtherConstraintsOfBothModes) {
  const std::string jumps = "up -> down guard { x >= 0 }  down -> up guard { x <= 0 } ";
  const std::string urgent_exit = make_chattering_model(
      "x <= 0", "x >= 0",
      jumps + "up -> off guard { t >= 2 } urgent  down -> off guard { t >= 2 } urgent",
      "off { ode { x' = 0  t' = 0 } }");
  // n is on its bound when sliding starts, increases, and returns to the bound.
  const std::string active_bound =
      make_hybrid_model("x, n, t", "time 5 max jumps 20",
                        "up { ode { x' = 1  n' = 1 - t  t' = 1 } inv { x <= 0  n >= 0 } }"
                        "down { ode { x' = -1  n' = 1 - t  t' = 1 } inv { x >= 0  n >= 0 } }",
                        jumps, "up { x = 0  n = 0  t = 0 }") +
      "unsafe { n <= -1 }";
  const std::string large_inputs =
      make_hybrid_model("x, y", "time 3 max jumps 20",
                        "up { ode { x' = 1 + [-1.5, 1.5]  y' = 1 } inv { x <= 0 } }"
                        "down { ode { x' = -1 + [-1.5, 1.5]  y' = -1 } inv { x >= 0 } }",
                        jumps, "up { x = -0.5  y = 0 }") +
      "unsafe { y >= 10 }";
  for (const std::string& text : {urgent_exit, active_bound, large_inputs})
    EXPECT_EQ(decide_text(text).verdict, Verdict::Safe) << text;
}

TEST(SlidingMode, IsNotAddedToModelWithExplicitSlidingMode) {
  EXPECT_EQ(
      decide_text(make_chattering_model("x <= 0", "x >= 0",
                                        "up -> down guard { x >= 0 } down -> up guard { x <= 0 } "
                                        "up -> stick guard { x = 0 } urgent",
                                        "stick { ode { x' = 0  t' = 1 } }"))
          .verdict,
      Verdict::Safe);
}

TEST(EndTime, IsReportedWithCounterexampleAndUnderUrgency) {
  const std::string blocked =
      make_hybrid_model("x", "time 10 max jumps 1", "a { ode { x' = 1 } inv { x <= 1 } }", "",
                        "a { x = 0 }") +
      "unsafe { x >= 0.5 }";
  const std::string urgent = make_chattering_model(
      "", "", "up -> down guard { x >= 0 } urgent  down -> up guard { x <= 0 } urgent");
  for (const std::string& text : {blocked, urgent}) {
    for (const Report& report : {analyze_text(text).report, decide_text(text)}) {
      EXPECT_GE(report.end_time, 1) << text;
      EXPECT_LE(report.end_time.value_or(infinity), 1.01) << text;
    }
  }
}

TEST(EndTime, IsReportedIfNoRunReachesHorizon) {
  // Each visit has duration 1, and the jump bound ends the second. Only constant rates select the
  // polyhedral engine.
  for (const std::string rate : {"0", "-x", "1  x' + c' <= 5"}) {
    const std::string text =
        make_hybrid_model("x, c", "time 10 max jumps 1",
                          "a { ode { c' = 1  x' = " + rate + " } inv { c <= 1 } }",
                          "a -> a guard { c = 1 } reset { c' := 0 }", "a { x = 0  c = 0 }") +
        "unsafe { x >= 25 }";
    for (const Report& report : {analyze_text(text).report, decide_text(text)}) {
      EXPECT_EQ(report.verdict, Verdict::Safe) << rate;
      EXPECT_GE(report.end_time, 2) << rate;
      EXPECT_LE(report.end_time.value_or(infinity), 2.01) << rate;
    }
    for (const Report& report :
         {analyze_text(text, {"time 1.5"}).report, decide_text(text, {"time 1.5"})})
      EXPECT_FALSE(report.end_time) << rate;
  }
}

}  // namespace
}  // namespace reachflow::testing
