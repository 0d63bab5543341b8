#include "core/verify/vacuity/sliding_mode.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "core/model/transforms/flatten.h"
#include "core/polyhedra/linearized_constraints.h"

namespace reachflow {
namespace {

/// A simulated state is on a boundary if its distance is at most this, relative to the function's
/// scale.
constexpr double boundary_tolerance = 1e-7;

/// One of the two chattering modes, in the limit of infinitely fast switching.
struct ChatterMode {
  ModeId mode{};
  const Edge* edge = nullptr;  ///< The edge to the other mode.
  /// For each variable, the variable itself or the constant that the jumps reset it to.
  std::vector<Expression> state = {};
  std::vector<Expression> derivatives = {};
  Expression inward_derivative = {};  ///< Positive where the flow points into this mode.
};

/// Equivalent constraints, each with a single bound.
Conjunction split_bounds(const Conjunction& constraints) {
  return negate_conjunction(negate_conjunction(constraints));
}

/// An expression that is non-negative exactly where `bound`, a non-strict one-sided constraint,
/// holds.
Expression make_slack_expression(const Constraint& bound) {
  return bound.lower ? bound.value - Expression::make_constant(*bound.lower)
                     : Expression::make_constant(*bound.upper) - bound.value;
}

Expression set_nominal_inputs(const Expression& expression) {
  return expression.replace_leaves([](const Expression& leaf) {
    return leaf.get_kind() == Expression::NodeKind::Constant
               ? Expression::make_constant(leaf.get_value().get_midpoint())
               : leaf;
  });
}

void add_edge(Location& source, std::size_t target, Conjunction guard,
              std::span<const Expression> reset, bool is_urgent = false) {
  source.edges.push_back({static_cast<int>(source.edges.size()) + 1,
                          target,
                          "",
                          is_urgent,
                          std::move(guard),
                          make_reset(reset),
                          {}});
}

class SlidingModeBuilder {
 public:
  SlidingModeBuilder(const Model& model, const ChatterCycle& chatter)
      : model_(model), chatter_(chatter), sides_{make_chatter_mode(0), make_chatter_mode(1)} {}

  /// Appends the unsafe set of the sliding mode to `unsafe_regions`.
  std::optional<Network> build_network(std::vector<UnsafeRegion>& unsafe_regions) {
    const auto resets_to_numbers = [](const ChatterMode& side) {
      return std::ranges::all_of(side.edge->reset.equations, &Expression::is_number,
                                 &Equation::value);
    };
    if (!std::ranges::all_of(sides_, resets_to_numbers)) return std::nullopt;
    for (const Constraint& bound : list_time_progress_bounds(get_location(sides_[0].mode))) {
      if (!is_active(bound)) continue;
      const Expression slack = make_slack_expression(bound);
      sides_[0].inward_derivative =
          slack.compute_lie_derivative(sides_[0].derivatives).substitute_variables(sides_[0].state);
      sides_[1].inward_derivative = -slack.compute_lie_derivative(sides_[1].derivatives)
                                         .substitute_variables(sides_[1].state);
      const auto points_outward = [&](const ChatterMode& side) {
        return evaluate_at_chatter_state(set_nominal_inputs(side.inward_derivative)) < 0;
      };
      if (std::ranges::all_of(sides_, points_outward))
        return make_extended_network(bound, unsafe_regions);
    }
    return std::nullopt;
  }

 private:
  const Location& get_location(ModeId mode) const {
    return model_.system.network->components.front().locations[std::to_underlying(mode)];
  }
  const Edge& get_edge(std::size_t side) const {
    return get_location(chatter_.modes[side]).edges[chatter_.jump_numbers[side] - 1];
  }

  ChatterMode make_chatter_mode(std::size_t index) const {
    ChatterMode side{chatter_.modes[index], &get_edge(index)};
    side.state = get_edge(1 - index).reset.apply_update_to(side.edge->reset.apply_update_to(
        Expression::make_variables(model_.system.get_dimension())));
    for (const Expression& derivative : model_.system.automaton->get_mode(side.mode).derivatives)
      side.derivatives.push_back(derivative.substitute_variables(side.state));
    return side;
  }

  /// The one-sided constraints that may block time progress in `location`.
  static Conjunction list_time_progress_bounds(const Location& location) {
    Conjunction bounds = split_bounds(location.invariant);
    for (const Edge& edge : location.edges) {
      if (edge.is_urgent) append_constraints(bounds, negate_conjunction(edge.guard));
    }
    return bounds;
  }

  double evaluate_at_chatter_state(const Expression& expression) const {
    return FloatEvaluator({&expression, 1}, model_.system.get_dimension())(chatter_.state, {})
        .front();
  }

  /// True if the chattering state is on the boundary of the one-sided constraint `bound`.
  bool is_active(const Constraint& bound) const {
    const Expression slack = make_slack_expression(bound);
    FloatEvaluator evaluator({&slack, 1}, model_.system.get_dimension());
    double scale = 0;
    for (const auto& [row, column, value] : evaluator.evaluate_jacobian(chatter_.state, {}))
      scale += std::abs(value) * chatter_.scale[column];
    return std::abs(evaluate_at_chatter_state(slack)) <= boundary_tolerance * scale;
  }

  /// True if `bound` is active, and the nominal sliding motion is tangent to its boundary or
  /// crosses it.
  bool is_switching_boundary(const Constraint& bound) const {
    const auto compute_weighted_derivative = [&](const ChatterMode& side,
                                                 const ChatterMode& other) {
      const Expression rate = make_slack_expression(bound).compute_lie_derivative(side.derivatives);
      return evaluate_at_chatter_state(set_nominal_inputs(-other.inward_derivative * rate));
    };
    const double first = compute_weighted_derivative(sides_[0], sides_[1]);
    const double second = compute_weighted_derivative(sides_[1], sides_[0]);
    return is_active(bound) && first + second < boundary_tolerance * std::abs(first);
  }

  /// A constraint that holds wherever some input makes `rate` non-negative. An additive input is
  /// moved into the bound, since a run cannot be validated against a constraint with an interval
  /// coefficient.
  Constraint make_nonnegativity_constraint(const Expression& rate) const {
    const Expression nominal = set_nominal_inputs(rate);
    const AffineForm deviation(rate - nominal, model_.system.get_dimension());
    return deviation.terms.empty() && !deviation.nonlinear_part
               ? Constraint{nominal, Rational(-deviation.offset.hi), {}}
               : Constraint{rate, 0, {}};
  }

  /// The convex combination of the two fields along which `function` is constant.
  UpdateRelation make_flow(const Expression& function) const {
    const auto& [first, second] = sides_;
    // With inputs, the range of the quotient would exceed [0, 1], since each occurrence varies
    // independently.
    const bool has_inputs =
        first.inward_derivative.has_ranges() || second.inward_derivative.has_ranges();
    const Expression weight = has_inputs ? Expression::make_constant(RationalRange(0, 1))
                                         : second.inward_derivative /
                                               (first.inward_derivative + second.inward_derivative);
    const AffineForm form(function, model_.system.get_dimension());
    std::vector<Expression> derivatives(model_.system.get_dimension());
    std::optional<int> pivot;
    for (int i = 0; i < model_.system.get_dimension(); ++i) {
      if (!first.state[i].is_variable(i)) continue;
      derivatives[i] = second.derivatives[i];
      if (first.derivatives[i].to_string(model_.system.variables) ==
          derivatives[i].to_string(model_.system.variables))
        continue;
      derivatives[i] = derivatives[i] + weight * (first.derivatives[i] - derivatives[i]);
      if (std::ranges::contains(form.terms | std::views::keys, i)) pivot = i;
    }
    // The tangency condition determines one derivative, independently of the inputs.
    if (pivot) {
      std::vector<Expression> unit(model_.system.get_dimension());
      unit[*pivot] = Expression::make_constant(Rational(1));
      derivatives[*pivot] = Expression();
      derivatives[*pivot] =
          -function.compute_lie_derivative(derivatives) / function.compute_lie_derivative(unit);
    }
    UpdateRelation flow;
    for (int i = 0; i < model_.system.get_dimension(); ++i)
      flow.equations.push_back({i, derivatives[i]});
    return flow;
  }

  /// Both jumps are enabled, and both flows may point across the boundary. The constraints of the
  /// boundary itself are omitted, since the flow preserves them only up to rounding. So are those
  /// of another boundary that intersects it at the chattering state, since they would end the
  /// motion immediately.
  Conjunction make_invariant() const {
    Conjunction invariant;
    for (const ChatterMode& side : sides_) {
      Conjunction constraints = side.edge->guard;
      append_constraints(constraints, get_location(side.mode).invariant);
      append_constraints(invariant,
                         split_bounds(substitute_variables(std::move(constraints), side.state)));
    }
    std::erase_if(invariant, [&](const Constraint& bound) { return is_switching_boundary(bound); });
    for (const ChatterMode& side : sides_)
      invariant.push_back(make_nonnegativity_constraint(-side.inward_derivative));
    return invariant;
  }

  Network make_extended_network(const Constraint& boundary,
                                std::vector<UnsafeRegion>& unsafe_regions) const {
    Network network = *model_.system.network;
    std::vector<Location>& locations = network.components.front().locations;
    const std::size_t index = locations.size();
    Location sliding;
    sliding.name = get_location(sides_[0].mode).name + '/' + get_location(sides_[1].mode).name;
    sliding.flow = make_flow(boundary.value);
    sliding.invariant = make_invariant();
    const std::optional<Rational>& level = boundary.lower ? boundary.lower : boundary.upper;
    // If an urgent jump defines the boundary, the jumps may also be enabled away from it.
    const bool keeps_jumps = std::ranges::any_of(sides_, [&](const ChatterMode& side) {
      return std::ranges::any_of(get_location(side.mode).edges, &Edge::is_urgent);
    });
    for (const auto& [side, other] : std::views::zip(sides_, sides_ | std::views::reverse)) {
      Location& location = locations[std::to_underlying(side.mode)];
      // The sliding mode replaces the jumps into a mode whose flow points back to the boundary.
      if (!keeps_jumps)
        location.edges[side.edge->number - 1].guard.push_back(
            make_nonnegativity_constraint(other.inward_derivative));
      Conjunction entry = side.edge->guard;
      entry.push_back({boundary.value, level, level});
      add_edge(location, index, std::move(entry), side.state);
      add_edge(sliding, std::to_underlying(side.mode),
               {make_nonnegativity_constraint(side.inward_derivative)}, side.state);
      inherit_jumps_and_unsafe_sets(side, index, sliding, unsafe_regions);
    }
    locations.push_back(std::move(sliding));
    return network;
  }

  /// A sliding run is in both modes, so `sliding` inherits the other jumps and the unsafe set of
  /// `side`.
  void inherit_jumps_and_unsafe_sets(const ChatterMode& side, std::size_t index, Location& sliding,
                                     std::vector<UnsafeRegion>& unsafe) const {
    for (const Jump& jump : model_.system.automaton->get_outgoing_jumps(side.mode)) {
      if (jump.number == side.edge->number) continue;
      std::vector<Expression> reset;
      for (const Expression& value : jump.reset)
        reset.push_back(value.substitute_variables(side.state));
      add_edge(sliding, std::to_underlying(jump.target),
               substitute_variables(jump.guard, side.state), reset,
               jump.is_urgent && !std::ranges::contains(chatter_.modes, jump.target));
    }
    for (const Conjunction& part : model_.specification.get_unsafe_set(side.mode))
      unsafe.push_back({{{0, index}}, substitute_variables(part, side.state)});
  }

  const Model& model_;
  const ChatterCycle& chatter_;
  std::array<ChatterMode, 2> sides_;
};

}  // namespace

std::optional<Model> add_sliding_mode(Model model, const ChatterCycle& chatter) {
  auto unsafe_regions = std::ranges::to<std::vector>(model.specification.get_unsafe_regions());
  std::optional<Network> network = SlidingModeBuilder(model, chatter).build_network(unsafe_regions);
  if (!network) return std::nullopt;
  model.set_network(std::move(*network),
                    std::ranges::to<std::vector>(model.system.automaton->get_initial_sets()));
  if (model.specification.has_unsafe_set()) model.set_unsafe_regions(std::move(unsafe_regions));
  // Sliding restarts the visit clock all the time. The invariants still bound the other visits.
  model.specification.bounds.local_horizon.reset();
  return model;
}

}  // namespace reachflow
