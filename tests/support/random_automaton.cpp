#include "tests/support/random_automaton.h"

#include <fmt/core.h>

#include <array>

#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

std::string draw_dynamics(RandomSource& random) {
  const auto draw_number = [&](double magnitude) {
    return fmt::format("{:.2f}", random.draw_uniform_real(-magnitude, magnitude));
  };
  const std::string extra =
      random.draw_choice({"0", "0", "0", "-0.2*y^3", "0.3*sin(x)*y", "[-0.05, 0.05]"});
  const std::array<std::string, 4> parts{draw_number(0.4), draw_number(1), draw_number(1),
                                         draw_number(1)};
  return fmt::format(
      "nonpoly ode {{ x' = {}*x + y + {}  y' = (-1 + {}/2)*x - 0.3*y + {} + {}  c' = 1 }}",
      parts[0], parts[1], parts[2], parts[3], extra);
}

/// Returns a guard and a matching invariant constraint for its source mode, which may be empty.
std::pair<std::string, std::string> draw_guard_and_invariant(RandomSource& random) {
  const std::string function =
      random.draw_choice({"x", "y", "x + 0.5*y", "-x", "-y", "x^2 + y^2", "y - x^2", "c", "c"});
  const bool is_centered = function != "c" && function != "x^2 + y^2";
  const double level =
      is_centered ? random.draw_uniform_real(-0.3, 0.8) : random.draw_uniform_real(0.3, 1.2);
  const double invariant_level = level + (random.draw_bernoulli_flag(0.3) ? 0.1 : 0);
  const std::string extra = random.draw_choice({"", "", "", " y >= 0", " x <= 0.5", " c >= 0.1"});
  const std::array<std::string, 3> guards{
      fmt::format("{} = {:.2f}", function, level), fmt::format("{} >= {:.2f}", function, level),
      fmt::format("{} in [{:.2f}, {:.2f}]", function, level, level + 0.15)};
  return {guards[random.draw_integer(0, 2)] + extra,
          random.draw_bernoulli_flag(0.6) ? fmt::format("{} <= {:.2f} ", function, invariant_level)
                                          : ""};
}

}  // namespace

std::string make_random_automaton(std::uint64_t seed) {
  RandomSource random(seed);
  const int mode_count = random.draw_integer(1, 3);
  std::string mode_text;
  std::string jump_text;
  for (int mode = 0; mode < mode_count; ++mode) {
    std::string invariant;
    for (int jump = random.draw_integer(1, 2); jump > 0; --jump) {
      const auto [guard, invariant_constraint] = draw_guard_and_invariant(random);
      invariant += invariant_constraint;
      const std::string reset = random.draw_choice(
          {"", "", "c' := 0", "y' := -0.7*y  c' := 0", "x' := x - 0.5 + [0, 0.05]  c' := 0",
           "x' := 0.5*x*y  y' := y - 0.4", "x' := -y  y' := x  c' := [0, 0.1]"});
      const int target = random.draw_integer(0, mode_count - 1);
      jump_text +=
          fmt::format("  m{} -> m{} guard {{ {} }} reset {{ {} }} {}\n", mode, target, guard, reset,
                      random.draw_bernoulli_flag(0.2) ? "interval aggregation" : "");
    }
    mode_text +=
        fmt::format("  m{} {{ {} inv {{ {} }} }}\n", mode, draw_dynamics(random), invariant);
  }
  const std::array<double, 2> widths{0.1 * random.draw_integer(0, 2),
                                     0.1 * random.draw_integer(0, 1)};
  const double step = random.draw_bernoulli_flag(0.5) ? 0.1 : 0.03;
  return fmt::format(
      "hybrid reachability {{\n state var x, y, c\n setting {{ fixed steps {} time 3 fixed orders "
      "4 max jumps 4 }}\n"
      " modes {{\n{} }}\n jumps {{\n{} }}\n init {{ m0 {{ x in [-0.35, {:.2f}] y in [-0.1, {:.2f}] "
      "c = 0 }} }}\n}}\n",
      step, mode_text, jump_text, widths[0] - 0.35, widths[1] - 0.1);
}

}  // namespace reachflow::testing
