#include "tests/support/random_models.h"

#include <fmt/core.h>

#include <cstdlib>
#include <regex>
#include <vector>

#include "tests/support/analysis.h"
#include "tests/support/degenerate_models.h"
#include "tests/support/random.h"
#include "tests/support/random_automaton.h"

namespace reachflow::testing {
namespace {

class ModelGenerator {
 public:
  explicit ModelGenerator(std::uint64_t seed) : random_(seed) {}

  std::string draw_continuous_model(bool is_linear) {
    std::string equations;
    for (const char* const name : {"x", "y", "z"})
      equations += fmt::format("{0}' = {1}*{0} + {2} + {3}\n", name, draw_number(-1, 0.1),
                               draw_term(is_linear), draw_term(is_linear));
    const std::string settings =
        random_.draw_choice({"", "fixed steps 0.1 fixed orders 3",
                             "adaptive steps { min 0.01, max 0.5 } QR precondition"});
    return make_continuous_model("x, y, z", "time 2 " + settings, equations,
                                 draw_initial_box({"x", "y", "z"}));
  }

  std::string draw_discrete_model() {
    std::string rules;
    for (const char* const name : {"x", "y", "z"})
      rules +=
          fmt::format("{0}' := {1}*{0} + {2}\n", name, draw_number(-0.6, 0.6), draw_term(false));
    return fmt::format(
        "discrete reachability {{ state var x, y, z setting {{ steps 6 }} map {{ {} }} init {{ {} "
        "}} }}\n",
        rules, draw_initial_box({"x", "y", "z"}));
  }

  std::string add_urgent_jumps(const std::string& text) {
    return std::regex_replace(
        text, std::regex(random_.draw_choice({"(m0 -> m.)", "(m. -> m0)", "(m. -> m.)"})),
        "$1 urgent");
  }

  /// The first automaton controls x and reads y; the second controls y and reads x.
  std::string draw_network(bool has_abstraction) {
    const std::string first = draw_linear_automaton("x", "y", !has_abstraction);
    std::string abstraction;
    if (has_abstraction) {
      // A copy with perturbed constants, which may or may not simulate the original.
      std::string body = first;
      for (std::size_t position = 0;
           (position = body.find("/1", position + 1)) != std::string::npos;) {
        if (random_.draw_bernoulli_flag(0.1))
          body.replace(position, 2, random_.draw_choice({"/1 + 0.3", "/1 - 0.3"}));
      }
      body = std::regex_replace(
          body, std::regex("' in \\[([^,]*), ([^\\]]*)\\]"),
          random_.draw_choice({"' in [$1 - 0.5, $2 + 0.5]", "' in [$1 - 0.3, $2 + 0.3]"}));
      abstraction = fmt::format("automaton s for p {} {{ {} }}\n",
                                random_.draw_choice({"", "assuming q"}), body);
    }
    const std::string second = draw_linear_automaton("y", "x", !has_abstraction);
    return fmt::format(
        "hybrid reachability {{ state var x, y setting {{ time 4 max jumps 5 }}\n"
        "automaton p {{ {} }}\nautomaton q {{ {} }}\n{}init {{ {} }} }}\n",
        first, second, abstraction, draw_initial_box({"x", "y"}));
  }

 private:
  std::string draw_number(double lo, double hi) {
    return fmt::format("({:.3f})", random_.draw_uniform_real(lo, hi));
  }

  std::string draw_term(bool is_linear) {
    const std::string shape =
        is_linear
            ? random_.draw_choice({"{0}", "{0}", "1", "[0.9, 1]", "[0.98, 1]*{0}"})
            : random_.draw_choice({"{0}", "{0}*{1}", "{0}^3", "sin({0})", "cos({0}*{1})",
                                   "exp(-{0}^2)", "tanh({0})", "sqrt(1 + {0}^2)", "1/(2 + {0}^2)",
                                   "log(2 + {0}^2)", "atan({0})", "[0.95, 1]"});
    const std::string first = random_.draw_choice({"x", "y", "z"});
    const std::string second = random_.draw_choice({"x", "y", "z"});
    return draw_number(-0.6, 0.6) + "*" + fmt::format(fmt::runtime(shape), first, second);
  }

  std::string draw_initial_box(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names) {
      const double low = random_.draw_uniform_real(-0.5, 0.3);
      text +=
          fmt::format("{} in [{:.2f}, {:.2f}] ", name, low, low + 0.1 * random_.draw_integer(0, 2));
    }
    return text;
  }

  std::string draw_linear_automaton(const std::string& controlled_variable,
                                    const std::string& observed_variable, bool may_be_urgent) {
    std::string modes;
    std::string jumps;
    for (const auto& [mode, sign] : {std::pair("a", 1), {"b", -1}}) {
      const double rate = sign * random_.draw_uniform_real(0.1, 1);
      const std::string relation = sign > 0 ? "<=" : ">=";
      const std::string invariant =
          random_.draw_choice({"", fmt::format("{} {} {}*{}/1", controlled_variable, relation, sign,
                                               draw_number(0.6, 1.5))});
      modes += fmt::format("{} {{ ode {{ {}' in [{:.2f}, {:.2f}] }} inv {{ {} }} }}\n", mode,
                           controlled_variable, rate, rate + 0.2 * random_.draw_integer(0, 2),
                           invariant);
      for (int count = random_.draw_integer(1, 2); count > 0; --count) {
        const std::string function =
            random_.draw_choice({controlled_variable, controlled_variable, observed_variable,
                                 controlled_variable + " + 0.5*" + observed_variable,
                                 controlled_variable + " - " + observed_variable});
        const std::string guard =
            fmt::format("{}*{}/1 {} {}", sign, draw_number(0, 0.6),
                        random_.draw_choice({relation, relation, "="}), function);
        const std::string reset = random_.draw_choice(
            {"", "", controlled_variable + "' := 0.5*" + controlled_variable,
             controlled_variable + "' := " + observed_variable + " + [0, 0.2]"});
        const std::string label = random_.draw_choice({"", "", "label { go }"});
        const bool is_urgent = may_be_urgent && random_.draw_bernoulli_flag(0.25);
        jumps += fmt::format("{} -> {} guard {{ {} }} reset {{ {} }} {} {}\n", mode,
                             random_.draw_choice({"a", "b", "b"}), guard, reset, label,
                             is_urgent ? "urgent" : "");
      }
    }
    return fmt::format("modes {{ {} }} jumps {{ {} }} init {{ a {{ }} }}", modes, jumps);
  }

  RandomSource random_;
};

}  // namespace

std::string make_random_model(std::uint64_t seed) {
  ModelGenerator generator(seed);
  switch (seed % 13) {
    case 0: return generator.draw_continuous_model(false);
    case 1: return generator.draw_continuous_model(true);
    case 2: return generator.draw_discrete_model();
    case 3: return make_random_automaton(seed);
    case 4: return generator.add_urgent_jumps(make_random_automaton(seed));
    case 5: return generator.draw_network(false);
    case 6: return generator.draw_network(true);
    case 7: return make_zero_time_model(seed);
    case 8: return make_pole_model(seed);
    case 9: return make_constrained_initial_set_model(seed);
    case 10: return make_abstraction_model(seed);
    default: return make_grid_network(seed);
  }
}

int get_random_model_count(int default_count) {
  const char* const requested =
      std::getenv("REACHFLOW_RANDOM_MODELS");  // NOLINT(concurrency-mt-unsafe)
  return requested != nullptr ? std::stoi(requested) : default_count;
}

}  // namespace reachflow::testing
