#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

TEST(InvariantEquations, RejectsImplicitVariableDefinitions) {
  const auto make_model = [](std::string_view equations, std::string_view invariant) {
    return fmt::format(
        "hybrid reachability {{ state var x, y setting {{ time 2 max jumps 0 }} modes {{ a {{ ode "
        "{{ {} }} inv {{ {} }} }} }} init {{ a {{ x = 0 y = 0 }} }} }} unsafe {{ y >= 1 }}",
        equations, invariant);
  };
  const auto is_refused =
      ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("'y' has no derivative"));
  EXPECT_THAT([&] { parse_test_model(make_model("x' = 1", "y = 2*x")); }, is_refused);
  EXPECT_THAT(
      [&] {
        parse_test_model(
            "hybrid reachability { state var x, y setting { time 2 max jumps 0 } automaton p { "
            "modes { a { ode { x' = 1 } } } } automaton q { modes { a { ode { } inv { y = 2*x } } "
            "} } init { x = 0 y = 0 } }");
      },
      is_refused);
  EXPECT_EQ(analyze_text(make_model("x' = 1 y' = 2", "y = 2*x")).report.verdict, Verdict::Unsafe);
  for (const auto& [equations, invariant] :
       {std::pair("x' = 1 y' = 0", "y = 2*x"), std::pair("x' = 0", "y = 2*x"),
        std::pair("x' = 1", "y <= 2*x"), std::pair("x' = 1", "y = 0")})
    EXPECT_EQ(analyze_text(make_model(equations, invariant)).report.verdict, Verdict::Safe)
        << equations;
}

}  // namespace
}  // namespace reachflow::testing
