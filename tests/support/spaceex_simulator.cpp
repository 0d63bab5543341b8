#include "tests/support/spaceex_simulator.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "tests/support/random.h"

namespace reachflow::testing::sx {
namespace {

double evaluate_form(const LinearForm& form, const Valuation& values) {
  double sum = form.constant;
  for (const auto& [name, coefficient] : form.coefficients) sum += coefficient * values.at(name);
  return sum;
}

class NetworkSimulator {
 public:
  NetworkSimulator(const Network& network, std::uint64_t seed) : network_(network), random_(seed) {}

  std::vector<NetworkState> enumerate_states() {
    NetworkState state{std::vector<int>(network_.components.size()), {}};
    // A variable with no derivative is not part of the initial set.
    for (const std::string& name : std::views::keys(compose_location(state).derivatives))
      state.values[name] = network_.initial_values.at(name);
    visit_location(state);
    return std::move(states_);
  }

 private:
  /// The transition of each participating component.
  using Jump = std::map<std::size_t, const Transition*>;

  Location compose_location(const NetworkState& state) const {
    Location product;
    for (const auto& [component, index] : std::views::zip(network_.components, state.locations)) {
      product.ranges.append_range(component.locations[index].ranges);
      product.definitions.insert_range(component.locations[index].definitions);
      product.derivatives.insert_range(component.locations[index].derivatives);
    }
    return product;
  }

  /// Returns `values` with a sampled value for each input, or nullopt if `ranges` is unsatisfiable.
  std::optional<Valuation> sample_inputs(Valuation values,
                                         const std::vector<VariableRange>& ranges) {
    std::map<std::string, std::pair<double, double>> inputs;
    for (const auto& [name, lower, upper] : ranges) {
      if (values.contains(name)) {
        if (values.at(name) < lower || values.at(name) > upper) return std::nullopt;
        continue;
      }
      auto& bounds = inputs.try_emplace(name, lower, upper).first->second;
      bounds = {std::max(bounds.first, lower), std::min(bounds.second, upper)};
      if (bounds.first > bounds.second) return std::nullopt;
    }
    for (const auto& [name, bounds] : inputs)
      values[name] = random_.draw_point({bounds.first, bounds.second});
    return values;
  }

  static Valuation add_outputs(Valuation values, const Location& location) {
    for (const auto& [name, form] : location.definitions)
      values[name] = evaluate_form(form, values);
    return values;
  }

  /// Integrates for one time unit by the midpoint rule, with constant inputs.
  static void advance_time(NetworkState& state, Valuation values, const Location& location) {
    constexpr int step_count = 16;
    const auto apply_step = [&](const Valuation& slope_point, double duration) {
      const Valuation extended = add_outputs(slope_point, location);
      Valuation result = values;
      for (const auto& [name, rate] : location.derivatives)
        result[name] += duration * evaluate_form(rate, extended);
      return result;
    };
    for (int i = 0; i < step_count; ++i)
      values = apply_step(apply_step(values, 0.5 / step_count), 1.0 / step_count);
    for (auto& [name, value] : state.values) value = values.at(name);
    state.time += 1;
  }

  void visit_location(NetworkState state) {
    // `phaver` has no horizon, and no bound on the clock distinguishes a longer delay from this
    // one.
    constexpr int phaver_delay = 5;
    const int max_delay = network_.is_phaver ? phaver_delay : network_.time_horizon;
    const Location location = compose_location(state);
    for (int delay = 0;; ++delay) {
      const std::optional<Valuation> values = sample_inputs(state.values, location.ranges);
      if (!values) return;
      states_.push_back(state);
      if (state.jump_count < network_.iter_max) {
        for (const Jump& jump : list_jumps(state)) apply_jump(state, location, jump);
      }
      if (delay == max_delay) return;
      advance_time(state, *values, location);
    }
  }

  std::vector<Jump> list_jumps(const NetworkState& state) const {
    std::vector<Jump> jumps;
    std::map<std::string, std::vector<Jump>> synchronized;
    for (const auto& [index, component] : std::views::enumerate(network_.components)) {
      const auto extend_jump = [&](const Jump& partial, const std::string& label,
                                   std::vector<Jump>& out) {
        for (const Transition& transition : component.transitions) {
          if (transition.source == state.locations[index] && transition.label == label)
            out.emplace_back(partial).emplace(index, &transition);
        }
      };
      extend_jump({}, "", jumps);
      for (const std::string& label : component.labels) {
        std::vector<Jump>& partials = synchronized.try_emplace(label, 1).first->second;
        for (const Jump& partial : std::exchange(partials, {}))
          extend_jump(partial, label, partials);
      }
    }
    for (const std::vector<Jump>& complete : std::views::values(synchronized))
      jumps.append_range(complete);
    return jumps;
  }

  /// Returns the values that the participants and the other components require for `name` after
  /// `jump`.
  std::set<double> list_required_values(const std::string& name, const Jump& jump,
                                        const Valuation& values) const {
    const auto is_controller = [&](const Component& component) {
      return component.controlled_variables.contains(name);
    };
    std::set<double> required_values;
    bool is_controlled_by_participant = false;
    for (const auto& [index, transition] : jump) {
      is_controlled_by_participant |= is_controller(network_.components[index]);
      if (transition->assignments.contains(name)) {
        required_values.insert(evaluate_form(transition->assignments.at(name), values));
      } else if (is_controller(network_.components[index])) {
        required_values.insert(values.at(name));
      }
    }
    if (!is_controlled_by_participant && std::ranges::any_of(network_.components, is_controller))
      required_values.insert(values.at(name));
    return required_values;
  }

  void apply_jump(const NetworkState& source, const Location& location, const Jump& jump) {
    NetworkState target = source;
    ++target.jump_count;
    std::vector<VariableRange> ranges = location.ranges;
    for (const auto& [index, transition] : jump) {
      ranges.append_range(transition->guard);
      target.locations[index] = transition->target;
    }
    const std::optional<Valuation> with_inputs = sample_inputs(source.values, ranges);
    if (!with_inputs) return;
    const Valuation values = add_outputs(*with_inputs, location);
    std::vector<NetworkState> targets{target};
    for (const std::string& name : std::views::keys(source.values)) {
      std::set<double> candidates = list_required_values(name, jump, values);
      if (candidates.size() > 1) return;
      // The variable is unconstrained, and `generate_network` bounds such a variable by [0, 1].
      if (candidates.empty()) candidates = {0, 1};
      for (const NetworkState& partial : std::exchange(targets, {})) {
        for (const double candidate : candidates)
          targets.emplace_back(partial).values[name] = candidate;
      }
    }
    for (const NetworkState& state : targets) visit_location(state);
  }

  const Network& network_;
  RandomSource random_;
  std::vector<NetworkState> states_;
};

}  // namespace

std::vector<NetworkState> simulate_network(const Network& network, std::uint64_t seed) {
  return NetworkSimulator(network, seed).enumerate_states();
}

}  // namespace reachflow::testing::sx
