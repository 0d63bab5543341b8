// The HyPro dialect, and conversion to the native syntax.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/random_models.h"
#include "writers/model_writer.h"

namespace reachflow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string make_hybrid_text(const std::string& settings, const std::string& mode,
                             const std::string& jumps) {
  return fmt::format(
      "hybrid reachability {{ state var x discrete var k setting {{ time 2 max jumps 2 {} }} "
      "modes {{ a {{ {} }} }} jumps {{ {} }} init {{ a {{ x = 0 k = 0 }} }} }}",
      settings, mode, jumps);
}

std::string to_canonical_text(const std::string& text) {
  return format_model(parse_test_model(text).model);
}

TEST(Dialects, EquivalentSyntaxYieldsSameModel) {
  const std::string plain = "poly ode 1 { x' = [1, 2] }";
  for (const char* const mode :
       {"nonlinear ode { x' in [1,2] }", "linear ode 1 { x in [1,2] } inv { true }",
        "ode { 100 } { 1 <= x' <= 2 }", "ode { 2*x' >= 2 & x' <= 2 }"})
    EXPECT_EQ(to_canonical_text(make_hybrid_text("", mode, "")),
              to_canonical_text(make_hybrid_text("", plain, "")))
        << mode;
  for (const char* const jump :
       {"start a end a box aggregation { } reset { k' := [0,1] }",
        "a -> a reset { k' in [0,1] } interval aggregation {} guard { true }"})
    EXPECT_EQ(to_canonical_text(make_hybrid_text("", plain, jump)),
              to_canonical_text(make_hybrid_text(
                  "", plain, "a -> a reset { k' := [0, 1] } interval aggregation")))
        << jump;
  EXPECT_EQ(to_canonical_text(make_hybrid_text(
                "fixed order 3 gnuplot octagon x output o.flow* shrink wrapping 5 no "
                "precondition decomposition [[x],[k]]",
                plain, "")),
            to_canonical_text(
                make_hybrid_text("fixed orders 3 gnuplot octagon t,x output o.flow", plain, "")));
  EXPECT_EQ(analyze_text(make_hybrid_text("", plain, "a -> a guard { false } reset { k' := 1 }") +
                         "unsafe set { k >= 1 }")
                .report.verdict,
            Verdict::Safe);
}

TEST(Dialects, ErrorsNameUnsupportedConstructs) {
  const std::string mode = "ode { x' = 1 }";
  const std::vector<std::pair<std::string, std::string>> cases{
      {make_hybrid_text("", mode, "a -> 0.5 : a"), "probabilistic"},
      {make_hybrid_text("", mode + " probdist { }", ""), "probdist"},
      {make_hybrid_text("", mode, "a -> a time 1.0"), "time-triggered"},
      {make_hybrid_text("", mode, "a -> a guard { x > 1 } urgent"), "no earliest enabling time"},
      {make_hybrid_text("", "ode { x <= 1 }", ""), "move it to `inv`"},
      {make_hybrid_text("", mode + " inv { x' <= 1 }", ""), "`x'` is allowed only in an ODE block"},
      {make_hybrid_text("fixd steps 1", mode, ""), "did you mean 'fixed'?"},
      {make_hybrid_text("", "ode { x' = sine(x) }", ""), "did you mean 'sin'?"},
      {make_hybrid_text("", "ode { x' = X }", ""), "did you mean 'x'?"}};
  for (const auto& test_case : cases)
    EXPECT_THAT([&] { parse_test_model(test_case.first); },
                ThrowsMessage<InputError>(HasSubstr(test_case.second)));
}

TEST(Convert, OutputRoundTripsThroughParser) {
  std::vector<std::string> texts;
  for (const char* const directory : {"models", "models/unbounded", "models/networks"}) {
    for (const auto& path : list_model_files(directory)) texts.push_back(read_file(path));
  }
  texts.push_back(read_file("tests/traps/tm_init_correlated.model"));
  texts.emplace_back(
      "continuous reachability { state var x setting { time 1 } ltv ode { time-inv { p } time-var "
      "{ u } { x' = (t)*x + p + u - 2*u } } init { x = 1 } }");
  for (int seed = 0; seed < 14; ++seed) texts.push_back(make_random_model(seed));
  for (const std::string& text : texts) {
    const std::string converted = to_canonical_text(text);
    EXPECT_EQ(to_canonical_text(to_canonical_text(converted)), to_canonical_text(converted));
    const Model model = parse_test_model(text).model;
    if (model.specification.bounds.is_unbounded()) continue;
    const std::optional<Box> expected = analyze_text(text).report.final;
    const std::optional<Box> actual = analyze_text(converted).report.final;
    ASSERT_EQ(actual.has_value(), expected.has_value()) << converted;
    for (int i = 0; actual && i < model.system.declared_count; ++i)
      EXPECT_NEAR(actual->at(i).get_upper(), expected->at(i).get_upper(), 1e-3) << converted;
  }
}

}  // namespace
}  // namespace reachflow::testing
