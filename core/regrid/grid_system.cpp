#include "core/regrid/grid_system.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/hybrid/initial_set.h"
#include "core/model/transforms/variable_roles.h"
#include "core/regrid/polytope_template.h"

namespace reachflow::regrid {
namespace {

constexpr std::size_t max_mode_count = 256;
/// Bounds the cost of finding the variables that need no axis.
constexpr int max_variable_count = 64;

/// Returns the modes that are reachable in the graph of jumps; nullopt if there are more than
/// `max_mode_count`, or if one of them has urgency.
std::optional<std::vector<ModeId>> list_reachable_modes(const Automaton& automaton) {
  std::vector<ModeId> modes;
  const auto add_mode = [&](ModeId id) {
    if (!std::ranges::contains(modes, id)) modes.push_back(id);
  };
  for (const InitialSet& set : automaton.get_initial_sets()) add_mode(set.mode);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop appends to `modes`.
  for (std::size_t i = 0; i < modes.size(); ++i) {
    if (modes.size() > max_mode_count || automaton.get_mode(modes[i]).is_urgent)
      return std::nullopt;
    for (const Jump& jump : automaton.get_outgoing_jumps(modes[i])) {
      if (jump.is_urgent) return std::nullopt;
      add_mode(jump.target);
    }
  }
  return modes;
}

/// Returns `variable` as a function of the elapsed time, if it has one exact initial value, one
/// exact rate in all `modes`, and no reset.
std::optional<Expression> find_clock_value(const Automaton& automaton,
                                           std::span<const ModeId> modes, int variable) {
  std::set<Rational> rates;
  for (const ModeId id : modes) {
    const Expression& rate = automaton.get_mode(id).derivatives[variable];
    const auto keeps_value = [&](const Jump& jump) {
      return jump.reset[variable].is_variable(variable);
    };
    if (!rate.is_number() || !std::ranges::all_of(automaton.get_outgoing_jumps(id), keeps_value))
      return std::nullopt;
    rates.insert(rate.get_value().lo);
  }
  std::set<Rational> initial_values;
  for (const InitialSet& set : automaton.get_initial_sets()) {
    const std::optional<Rational> value = get_exact_values(set)[variable];
    if (!value) return std::nullopt;
    initial_values.insert(*value);
  }
  if (rates.size() != 1 || initial_values.size() != 1) return std::nullopt;
  return Expression::make_constant(*initial_values.begin()) +
         Expression::make_constant(*rates.begin()) * Expression::make_variable(time_axis);
}

/// Returns true if the variables outside the cone of influence neither leave the domain of a
/// function nor diverge while the others are bounded.
bool is_outside_cone_total(const Automaton& automaton, std::span<const ModeId> modes,
                           std::span<const VariableRole> roles) {
  const auto is_outside = [&](std::size_t i) {
    return roles[i] == VariableRole::OutsideConeOfInfluence;
  };
  const auto is_total = [&](const Expression& right_hand_side) {
    const Tape tape = compile_tape({&right_hand_side, 1}, static_cast<int>(roles.size()));
    bool depends_on_outside = false;
    right_hand_side.for_each_variable(
        [&](int i) { depends_on_outside = depends_on_outside || is_outside(i); });
    return tape.restricted_calls.front().empty() && (!depends_on_outside || tape.is_affine());
  };
  for (const ModeId id : modes) {
    for (std::size_t i = 0; i < roles.size(); ++i) {
      const auto has_total_reset = [&](const Jump& jump) { return is_total(jump.reset[i]); };
      if (is_outside(i) &&
          !(is_total(automaton.get_mode(id).derivatives[i]) &&
            std::ranges::all_of(automaton.get_outgoing_jumps(id), has_total_reset)))
        return false;
    }
  }
  return true;
}

/// Rewrites the parts of a model in terms of the axes and the elapsed time.
class GridProjection {
 public:
  GridProjection(const Model& model, std::vector<ModeId> modes)
      : model_(model),
        modes_(std::move(modes)),
        roles_(classify_variables(model.system, model.specification)) {
    // A run that diverges or is undefined in any variable must not be reported as safe.
    if (!is_outside_cone_total(*model.system.automaton, modes_, roles_))
      std::ranges::fill(roles_, VariableRole::Dynamic);
    for (int i = 0; i < model.system.get_dimension() && variables_.size() <= max_dimension; ++i) {
      if (is_outside_cone(i)) {
        values_.emplace_back();  // It occurs in no expression that is projected.
      } else if (const auto value = find_clock_value(*model.system.automaton, modes_, i)) {
        values_.push_back(*value);
      } else {
        values_.push_back(Expression::make_variable(static_cast<int>(variables_.size())));
        variables_.push_back(i);
      }
    }
  }

  std::optional<GridSystem> make_system(double horizon) const {
    if (variables_.empty() || variables_.size() > max_dimension) return std::nullopt;
    GridSystem system{variables_, {}, {}, horizon, model_.specification.bounds.has_jump_bound()};
    for (const ModeId id : modes_) system.modes.push_back(project_mode(id));
    for (const InitialSet& set : model_.system.automaton->get_initial_sets())
      system.initial_sets.push_back(project_initial_set(set));
    return system;
  }

 private:
  bool is_outside_cone(int variable) const {
    return roles_[variable] == VariableRole::OutsideConeOfInfluence;
  }
  std::size_t get_mode_index(ModeId id) const {
    return std::ranges::find(modes_, id) - modes_.begin();
  }

  ConstraintSet project_constraints(const Conjunction& constraints) const {
    return {substitute_variables(constraints, values_), time_axis + 1};
  }

  RelaxableTape project_equations(std::span<const Expression> right_hand_sides) const {
    std::vector<Expression> outputs;
    for (const int variable : variables_)
      outputs.push_back(right_hand_sides[variable].substitute_variables(values_));
    return RelaxableTape(outputs);
  }

  GridJump project_jump(const Jump& jump) const {
    GridJump projected{get_mode_index(jump.target), project_constraints(jump.guard), {}, {}};
    for (std::size_t j = 0; j < variables_.size(); ++j)
      projected.reset_axes[j] = !jump.reset[variables_[j]].is_variable(variables_[j]);
    if (projected.reset_axes.any()) projected.reset = project_equations(jump.reset);
    return projected;
  }

  GridMode project_mode(ModeId id) const {
    const Automaton& automaton = *model_.system.automaton;
    const Mode& mode = automaton.get_mode(id);
    GridMode projected{
        id, project_equations(mode.derivatives), project_constraints(mode.invariant), {}, {}};
    for (const Conjunction& region : model_.specification.get_unsafe_set(id))
      projected.unsafe_regions.push_back(project_constraints(region));
    for (const Jump& jump : automaton.get_outgoing_jumps(id))
      projected.jumps.emplace_back(project_jump(jump)).guard.add_constraints(projected.invariant);
    return projected;
  }

  GridInitialSet project_initial_set(const InitialSet& set) const {
    // Dropping a constraint enlarges the set.
    Conjunction constraints = set.constraints;
    std::erase_if(constraints, [&](const Constraint& constraint) {
      return constraint.value.has_subexpression([&](const Expression& operand) {
        return operand.get_kind() == Expression::NodeKind::Variable &&
               is_outside_cone(operand.get_index());
      });
    });
    GridInitialSet projected{get_mode_index(set.mode), {}, project_constraints(constraints)};
    const Box box = enclose_initial_set(set);
    for (std::size_t j = 0; j < variables_.size(); ++j) projected.box[j] = box[variables_[j]];
    return projected;
  }

  const Model& model_;
  std::vector<ModeId> modes_;
  std::vector<VariableRole> roles_;
  std::vector<int> variables_;
  std::vector<Expression> values_;  ///< By variable of the model.
};

}  // namespace

std::vector<Vector> GridSystem::list_constraint_normals() const {
  std::vector<Vector> normals;
  const auto add_normals = [&](const ConstraintSet& constraints) {
    for (const RangeConstraint& constraint : constraints.get_constraints())
      normals.push_back(get_form_normal(constraint.form));
  };
  for (const GridMode& mode : modes) {
    add_normals(mode.invariant);
    for (const ConstraintSet& region : mode.unsafe_regions) add_normals(region);
    for (const GridJump& jump : mode.jumps) add_normals(jump.guard);
  }
  return normals;
}

std::optional<GridSystem> make_grid_system(const Model& model) {
  const RunBounds& bounds = model.specification.bounds;
  if (model.system.get_dimension() > max_variable_count || model.system.is_discrete() ||
      model.system.is_relational || bounds.is_unbounded())
    return std::nullopt;
  const double horizon = enclose_rational(bounds.get_horizon()).get_upper();
  if (!(horizon >= 1 / max_magnitude && horizon <= max_magnitude)) return std::nullopt;
  std::optional<std::vector<ModeId>> modes = list_reachable_modes(*model.system.automaton);
  if (!modes) return std::nullopt;
  return GridProjection(model, std::move(*modes)).make_system(horizon);
}

}  // namespace reachflow::regrid
