#include "tests/support/spaceex_network.h"

#include <fmt/format.h>

#include "tests/support/random.h"

namespace reachflow::testing::sx {
namespace {

class NetworkGenerator {
 public:
  explicit NetworkGenerator(std::uint64_t seed) : random_(seed) {}

  Network generate_network() {
    network_.is_phaver = random_.draw_bernoulli_flag(0.25);
    network_.time_horizon = random_.draw_integer(1, 2);
    network_.iter_max = random_.draw_integer(2, 3);
    network_.variables = {"c", "d", "r", "u", "x"};
    network_.initial_values = {{"c", 0}, {"r", 0}, {"x", sample_integer(-1, 1)}};
    if (!network_.is_phaver && random_.draw_bernoulli_flag(0.5)) network_.initial_values["d"] = 7;
    has_uncontrolled_ = random_.draw_bernoulli_flag(0.25);
    if (has_uncontrolled_) {
      network_.variables.insert("w");
      network_.initial_values["w"] = 0;
    }
    for (int count = random_.draw_integer(1, 3); count > 0; --count) add_component();
    add_dynamics();
    return network_;
  }

 private:
  double sample_integer(int lower, int upper) { return random_.draw_integer(lower, upper); }
  Component& sample_component() {
    return network_
        .components[random_.draw_integer(0, static_cast<int>(network_.components.size()) - 1)];
  }

  void add_component() {
    Component& component = network_.components.emplace_back();
    component.name = fmt::format("p{}", network_.components.size());
    component.locations.resize(2);
    for (const char* const variable : {"c", "r"}) {
      if (random_.draw_bernoulli_flag(0.4)) component.controlled_variables.insert(variable);
    }
    if (random_.draw_bernoulli_flag(0.7)) component.labels.insert("s");
    for (Location& location : component.locations) {
      if (random_.draw_bernoulli_flag(0.3))
        location.ranges.push_back({"c", 0, sample_integer(1, 3)});
    }
    for (int index = 0; index < 2; ++index) {
      Transition& transition = component.transitions.emplace_back();
      transition.source = index == 0 ? 0 : random_.draw_integer(0, 1);
      transition.target = index == 0 ? 1 : random_.draw_integer(0, 1);
      if (!component.labels.empty() && random_.draw_bernoulli_flag(0.6)) transition.label = "s";
      const double time = sample_integer(0, 2);
      if (random_.draw_bernoulli_flag(0.6))
        transition.guard.push_back({"c", time, time + sample_integer(0, 1)});
      if (random_.draw_bernoulli_flag(0.25))
        transition.guard.push_back({"u", sample_integer(0, 1), 2});
      if (has_uncontrolled_ && random_.draw_bernoulli_flag(0.4))
        transition.guard.push_back({"w", 1, 1});
      if (random_.draw_bernoulli_flag(0.3)) transition.assignments["c"] = {};
      if (random_.draw_bernoulli_flag(0.5))
        transition.assignments["r"] = {sample_integer(0, 1), {{"r", sample_integer(0, 1)}}};
    }
  }

  void add_dynamics() {
    add_derivative(sample_component(), "c", {1});
    add_derivative(sample_component(), "r", {0});
    Component& plant = sample_component();
    add_derivative(plant, "x", {0, {{"d", 1}, {"u", sample_integer(0, 2) / 2}}});
    for (Transition& transition : plant.transitions) {
      if (transition.label.empty() && random_.draw_bernoulli_flag(0.5))
        transition.assignments["x"] = {
            0, {{"x", 0.5}, {random_.draw_bernoulli_flag(0.5) ? "u" : "d", 1}}};
    }
    Component& input_source = sample_component();
    for (Location& location : input_source.locations) {
      const double lower = sample_integer(-2, 1);
      location.ranges.push_back({"u", lower, lower + sample_integer(0, 1)});
    }
    // Polyhedra, which these two cases need, are exact only for rates that are constant.
    const bool has_feedback = !network_.is_phaver && !has_uncontrolled_;
    Component& output_source = sample_component();
    for (Location& location : output_source.locations)
      location.definitions["d"] = {sample_integer(-1, 1),
                                   {{"x", has_feedback ? sample_integer(-1, 0) / 2 : 0}}};
    if (!network_.is_phaver) {
      input_source.controlled_variables.insert("u");
      output_source.controlled_variables.insert("d");
    }
    if (!has_uncontrolled_) return;
    for (Location& location : sample_component().locations) {
      location.derivatives["w"] = {0};
      location.ranges.push_back({"w", 0, 1});
    }
  }

  static void add_derivative(Component& owner, const std::string& variable,
                             const LinearForm& rate) {
    owner.controlled_variables.insert(variable);
    for (Location& location : owner.locations) location.derivatives[variable] = rate;
  }

  RandomSource random_;
  Network network_;
  bool has_uncontrolled_ = false;
};

std::string format_formula(const std::vector<VariableRange>& ranges, const EquationMap& equations,
                           std::string_view relation) {
  std::vector<std::string> parts;
  parts.reserve(ranges.size() + equations.size());
  for (const auto& [variable, lower, upper] : ranges)
    parts.push_back(fmt::format("{} &lt;= {} &lt;= {}", lower, variable, upper));
  for (const auto& [variable, form] : equations) {
    std::string& part =
        parts.emplace_back(fmt::format("{}{} {}", variable, relation, form.constant));
    for (const auto& [name, coefficient] : form.coefficients) {
      if (coefficient != 0) part += fmt::format(" + {}*{}", coefficient, name);
    }
  }
  return fmt::format("{}", fmt::join(parts, " &amp; "));
}

std::string format_parameters(const Network& network, const std::set<std::string>& controlled,
                              const std::set<std::string>& labels) {
  std::string text;
  for (const std::string& variable : network.variables)
    text += fmt::format(
        "<param name='{}' type='real' local='false' d1='1' d2='1' dynamics='any' "
        "controlled='{}'/>\n",
        variable, controlled.contains(variable));
  for (const std::string& label : labels)
    text += fmt::format("<param name='{}' type='label' local='false'/>\n", label);
  return text;
}

}  // namespace

Network generate_network(std::uint64_t seed) { return NetworkGenerator(seed).generate_network(); }

std::string format_xml(const Network& network) {
  std::string components;
  std::string binds;
  for (const Component& component : network.components) {
    components += fmt::format("<component id='{}_base'>\n", component.name) +
                  format_parameters(network, component.controlled_variables, component.labels);
    for (int index = 0; const Location& location : component.locations)
      components += fmt::format(
          "<location id='{0}' name='l{0}'><invariant>{1}</invariant><flow>{2}</flow></location>\n",
          index++, format_formula(location.ranges, location.definitions, " =="),
          format_formula({}, location.derivatives, "' =="));
    for (const Transition& transition : component.transitions)
      components += fmt::format(
          "<transition source='{}' target='{}'><label>{}</label><guard>{}</guard>"
          "<assignment>{}</assignment></transition>\n",
          transition.source, transition.target, transition.label,
          format_formula(transition.guard, {}, ""),
          format_formula({}, transition.assignments, " :="));
    components += "</component>\n";
    binds += fmt::format("<bind component='{0}_base' as='{0}'>", component.name);
    for (const auto* const names : {&network.variables, &component.labels}) {
      for (const std::string& name : *names) binds += fmt::format("<map key='{0}'>{0}</map>", name);
    }
    binds += "</bind>\n";
  }
  return fmt::format("<sspaceex>\n{}<component id='system'>\n{}{}</component>\n</sspaceex>\n",
                     components, format_parameters(network, network.variables, {"s"}), binds);
}

std::string format_configuration(const Network& network, const std::string& forbidden) {
  std::vector<std::string> initially;
  initially.reserve(network.components.size() + network.initial_values.size());
  for (const Component& component : network.components)
    initially.push_back(fmt::format("loc({}) == l0", component.name));
  for (const auto& [variable, value] : network.initial_values)
    initially.push_back(fmt::format("{} == {}", variable, value));
  return fmt::format(
      "initially = \"{}\"\nforbidden = \"{}\"\nscenario = {}\ntime-horizon = {}\niter-max = {}\n",
      fmt::join(initially, " & "), forbidden, network.is_phaver ? "phaver" : "stc",
      network.time_horizon, network.iter_max);
}

}  // namespace reachflow::testing::sx
