#include "core/invariant/direction_selection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/numeric/matrix.h"

namespace reachflow {
namespace {

using DirectionVector = TemplateDirections::DirectionVector;

constexpr std::size_t directions_per_axis = 4;
constexpr std::size_t max_inspected_mode_count = 64;

double compute_cosine(const DirectionVector& a, const DirectionVector& b) {
  const auto compute_dot_product = [](const DirectionVector& u, const DirectionVector& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  return compute_dot_product(a, b) /
         std::sqrt(compute_dot_product(a, a) * compute_dot_product(b, b));
}

/// Collects directions, scaled by `units` and rounded to 8 bits. Skips one that is nearly parallel
/// to an earlier one.
class DirectionCollector {
 public:
  DirectionCollector(std::vector<double> units, double resolution)
      : units_(std::move(units)), resolution_(resolution) {}

  void add_direction(DirectionVector direction) {
    direction.resize(units_.size());
    for (std::size_t i = 0; i < units_.size(); ++i) direction[i] *= units_[i];
    const double max_component =
        std::abs(std::ranges::max(direction, {}, [](double part) { return std::abs(part); }));
    if (!(max_component > 0 && max_component < infinity) ||
        directions_.size() >= directions_per_axis * units_.size())
      return;
    for (double& part : direction) part = std::round(part / max_component * 256) / 256;
    const auto is_parallel = [&](const DirectionVector& other) {
      return !(std::abs(compute_cosine(direction, other)) < 0.999);
    };
    if (std::ranges::none_of(directions_, is_parallel)) directions_.push_back(std::move(direction));
  }

  void add_normals(const Conjunction& constraints) {
    for (const Constraint& constraint : constraints) {
      DirectionVector normal(units_.size());
      for (const auto& [axis, coefficient] :
           AffineForm(constraint.value, static_cast<int>(units_.size())).terms)
        normal[axis] = coefficient.get_d();
      add_direction(std::move(normal));
    }
  }

  std::vector<DirectionVector> take_directions() {
    for (DirectionVector& direction : directions_) {
      for (std::size_t i = 0; i < units_.size(); ++i) direction[i] *= resolution_ / units_[i];
    }
    return std::move(directions_);
  }

 private:
  std::vector<double> units_;
  double resolution_;
  std::vector<DirectionVector> directions_;
};

/// Returns the first `max_inspected_mode_count` modes in breadth-first order.
std::vector<ModeId> find_nearest_modes(const Automaton& automaton) {
  std::vector<ModeId> modes;
  const auto add_mode = [&](ModeId mode) {
    if (modes.size() < max_inspected_mode_count && std::ranges::count(modes, mode) == 0)
      modes.push_back(mode);
  };
  for (const InitialSet& set : automaton.get_initial_sets()) add_mode(set.mode);
  for (std::size_t next = 0; next < modes.size();) {
    for (const Jump& jump : automaton.get_outgoing_jumps(modes[next++])) add_mode(jump.target);
  }
  return modes;
}

Matrix estimate_jacobian(const Mode& mode, Box point) {
  const auto variable_count = static_cast<int>(mode.derivatives.size());
  for (Interval& side : point) side = side.get_midpoint();
  point.resize(2 * variable_count);
  const Tape flow = compile_tape(mode.derivatives, 2 * variable_count);
  const TapeEnclosure ranges(flow, point, true);
  Matrix jacobian(variable_count, variable_count);
  for (const Tape::JacobianEntry& entry : flow.jacobian) {
    if (entry.column < variable_count)
      jacobian(entry.row, entry.column) += ranges.get_jacobian_entry(entry).get_midpoint();
  }
  return jacobian;
}

}  // namespace

std::vector<DirectionVector> select_directions(const PolyhedralAutomaton& polyhedral_automaton,
                                               const ScaleEstimate& scale_estimate,
                                               double resolution) {
  const StateSpaceLayout& layout = polyhedral_automaton.get_layout();
  const Specification& specification = polyhedral_automaton.get_specification();
  std::vector<double> units;
  const auto add_unit = [&](double size) {
    units.push_back(std::exp2(std::round(std::log2(std::max(size, 1e-30)))));
  };
  for (int i = 0; i < layout.variable_count; ++i)
    add_unit(std::min(scale_estimate.extents[i],
                      std::max(1.0, scale_estimate.estimated_bounds[i].get_magnitude())));
  if (layout.time_axis) add_unit(specification.bounds.get_horizon().get_d());
  if (layout.jump_count_axis) add_unit(1);
  DirectionCollector directions(std::move(units), resolution);
  for (int axis = 0; axis < layout.dimension; ++axis) {
    DirectionVector unit_vector(layout.dimension);
    unit_vector[axis] = 1;
    directions.add_direction(std::move(unit_vector));
  }
  const Automaton& automaton = *polyhedral_automaton.get_system().automaton;
  const std::vector<ModeId> modes = find_nearest_modes(automaton);
  for (const ModeId id : modes) {
    directions.add_normals(automaton.get_mode(id).invariant);
    for (const Conjunction& part : specification.get_unsafe_set(id)) directions.add_normals(part);
    for (const Jump& jump : automaton.get_outgoing_jumps(id)) directions.add_normals(jump.guard);
  }
  for (const ModeId id : modes) {
    for (DirectionVector& direction : compute_left_eigenvectors(
             estimate_jacobian(automaton.get_mode(id), scale_estimate.get_mode_bounds(id))))
      directions.add_direction(std::move(direction));
  }
  return directions.take_directions();
}

}  // namespace reachflow
