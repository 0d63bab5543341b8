#include "tests/support/degenerate_models.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "tests/support/analysis.h"
#include "tests/support/random.h"

// Each random draw is a separate statement, because the evaluation order of arguments is
// unspecified.
namespace reachflow::testing {
namespace {

std::string draw_grid_constraint(RandomSource& random, const std::string& variable,
                                 bool may_be_strict) {
  // This factor is about 1.05.
  const std::string factor = random.draw_choice({"", "", "", "(1 + 0.05/365)^365*"});
  const std::string relation = may_be_strict ? random.draw_choice({">", ">", "<", ">=", "<="})
                                             : random.draw_choice({">=", ">=", "<=", "="});
  return fmt::format("{}{} {} {} ", factor, variable, relation,
                     random.draw_choice({"0", "0", "0.5", "1", "2"}));
}

/// The automaton controls `controlled_variable`. Its labeled jumps may be urgent only if
/// `is_leader`.
std::string draw_grid_automaton(RandomSource& random, const std::string& controlled_variable,
                                const std::string& observed_variable, bool is_leader) {
  std::string modes;
  std::string jumps;
  for (const char* const mode : {"a", "b"}) {
    const std::string rate = is_leader
                                 ? random.draw_choice({"1, 1", "1, 1", "0.5, 1", "-0.5, -0.5"})
                                 : random.draw_choice({"0, 0", "0, 0", "-0.5, 0", "0.5, 0.5"});
    modes += fmt::format("{} {{ ode {{ {}' in [{}] }} inv {{ {} }} }}\n", mode, controlled_variable,
                         rate,
                         random.draw_choice({"", "", "", controlled_variable + " <= 2",
                                             controlled_variable + " < 1"}));
    for (int remaining = random.draw_integer(1, 2); remaining > 0; --remaining) {
      const bool has_label = random.draw_bernoulli_flag(0.6);
      const bool is_urgent =
          (is_leader || !has_label) && random.draw_bernoulli_flag(is_leader ? 0.6 : 0.2);
      std::string guard;
      for (int count = random.draw_integer(is_leader && has_label ? 0 : 1, is_leader ? 1 : 2);
           count > 0; --count)
        guard += draw_grid_constraint(
            random,
            random.draw_choice({controlled_variable, controlled_variable, observed_variable}),
            !is_urgent);
      const std::string reset =
          random.draw_choice({"", "", controlled_variable + "' := 0",
                              controlled_variable + "' := " + controlled_variable + " - 1"});
      jumps += fmt::format("{} -> {} guard {{ {} }} reset {{ {} }} {} {}\n", mode,
                           random.draw_choice({"a", "b", "b"}), guard, reset,
                           has_label ? "label { go }" : "", is_urgent ? "urgent" : "");
    }
  }
  return fmt::format("modes {{ {} }} jumps {{ {} }} init {{ a {{ }} }}", modes, jumps);
}

}  // namespace

std::string make_zero_time_model(std::uint64_t seed) {
  RandomSource random(seed);
  std::string modes;
  std::string jumps;
  for (int mode = 0; mode < 3; ++mode) {
    const std::string derivative =
        mode == 0
            ? random.draw_choice({"sqrt(x)", "sqrt(x)", "0.1/x", "0.2*log(1 + 9*x)", "-0.3*x"})
            : random.draw_choice({"0", "1", "-0.3*x", "0.2*sqrt(x)", "n", "n"});
    const std::string invariant =
        random.draw_choice({"c >= 0", "c >= 0", "", "c in [0, 0.6]", "x >= 0.5"});
    modes += fmt::format("m{} {{ ode {{ x' = {}  c' = 1 }} inv {{ {} }} {} }}\n", mode, derivative,
                         invariant, mode > 0 && random.draw_bernoulli_flag(0.15) ? "urgent" : "");
    for (int remaining = random.draw_integer(1, 2) + (mode == 0 ? 2 : 0); remaining > 0;
         --remaining) {
      const std::string guard =
          random.draw_choice({"c = 0", "c <= 0", "c = 0  x >= 2", "c = 0  x <= 1", "c = 0  x >= 2",
                              "c = 0  x <= 1", "x <= 0.5", "c >= 0.6"});
      const std::string reset =
          random.draw_choice({"", "", "", "", "c' := 0", "x' := x + 15", "n' := n + 20"});
      const int target =
          mode > 0 && random.draw_bernoulli_flag(0.4) ? mode - 1 : random.draw_integer(0, 2);
      jumps +=
          fmt::format("m{} -> m{} guard {{ {} }} reset {{ {} }}\n", mode, target, guard, reset);
    }
  }
  return make_hybrid_model(
      "x, c, n", "time 1 max jumps 3", modes, jumps,
      fmt::format("m0 {{ x in [0.1, {}]  c = 0  n = 0 }}", random.draw_integer(3, 12)));
}

std::string make_pole_model(std::uint64_t seed) {
  RandomSource random(seed);
  const std::string function = random.draw_choice({"y/x", "y/x", "4/x", "y/(x - 0.3)", "y/x^3"});
  const int lower = random.draw_integer(-5, 5);
  const std::string guard = fmt::format("{} in [{}, {}] {}", function, lower, lower + 2,
                                        random.draw_choice({"", "", "y >= 1"}));
  const std::string modes =
      fmt::format("a {{ ode {{ x' = -1  y' = {} }} }} b {{ ode {{ x' = 0  y' = 0 }} }}",
                  random.draw_choice({"0", "-0.2*x"}));
  return make_hybrid_model(
      "x, y", "time 3 max jumps 1", modes, "a -> b guard { " + guard + " } urgent",
      fmt::format("a {{ x in [1, {}]  y = 6 }}", random.draw_choice({"1", "1", "1.01", "1.2"})));
}

std::string make_constrained_initial_set_model(std::uint64_t seed) {
  RandomSource random(seed);
  // The first constraint is the most restrictive; the others cut off the corners of the square.
  std::string initial = "x in [-1, 1]  y in [-1, 1]  x + y in [-0.6, 0.6] ";
  for (int remaining = random.draw_integer(8, 22); remaining > 0; --remaining) {
    const double angle =
        random.draw_uniform_real(1.1, 2) + std::numbers::pi * random.draw_integer(0, 1);
    initial += fmt::format("& ({:.3f})*x + ({:.3f})*y <= 0.95 ", std::cos(angle), std::sin(angle));
  }
  return make_continuous_model(
      "x, y", "time 1",
      random.draw_choice({"x' = 0  y' = 0", "x' = 0.1  y' = 0", "x' = 0.1*y^2  y' = 0"}), initial);
}

std::string make_abstraction_model(std::uint64_t seed) {
  RandomSource random(seed);
  const std::string plant = fmt::format("modes {{ a {{ ode {{ x' in [{}] }} }} }}",
                                        random.draw_choice({"1, 1", "0.5, 1", "-1, -1", "-1, 1"}));
  // Without jumps, only the unsafe set of the simulation check reads the variables of the
  // abstraction's invariant.
  const bool has_jump = random.draw_bernoulli_flag(0.4);
  const auto draw_controller = [&](const std::string& rate, const std::string& invariant,
                                   const std::string& guard) {
    return fmt::format(
        "modes {{ a {{ ode {{ y' in [{}] }} inv {{ {} }} }} }} jumps {{ {} }} init {{ a {{ }} }}",
        rate, invariant, has_jump ? "a -> a guard { " + guard + " } reset { y' := 0 }" : "");
  };
  const std::string concrete = draw_controller("1, 1", has_jump ? "y <= 1" : "", "y >= 1");
  const std::string invariant = random.draw_choice(
      {"", "x in [-1, 1]", "x in [-1, 1]", "x <= 2", "x + y <= 3", "x in [-9, 9]"});
  const std::string guard = random.draw_choice({"", "y >= 0.5", "y >= 0.5", "y >= 0.5  x <= 2"});
  const std::string abstraction = draw_controller("0.5, 1.5", invariant, guard);
  return fmt::format(
      "hybrid reachability {{ state var x, y setting {{ time 4 max jumps 5 }}\nautomaton plant {{ "
      "{} "
      "}}\nautomaton p {{ {} }}\nautomaton s for p {} {{ {} }}\ninit {{ x = 0  y = 0 }} }}\n",
      plant, concrete, random.draw_choice({"", "", "assuming plant"}), abstraction);
}

std::string make_grid_network(std::uint64_t seed) {
  RandomSource random(seed);
  const std::string first = draw_grid_automaton(random, "x", "y", true);
  const std::string second = draw_grid_automaton(random, "y", "x", false);
  return fmt::format(
      "hybrid reachability {{ state var x, y setting {{ time 3 max jumps 3 }}\n"
      "automaton p {{ {} }}\nautomaton q {{ {} }}\ninit {{ x = 0  y in [{}] }} }}\n",
      first, second, random.draw_choice({"0, 0", "0, 0", "-0.5, 0"}));
}

}  // namespace reachflow::testing
