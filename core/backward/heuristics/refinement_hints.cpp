// Step sizes, and the attribution of errors to initial variables and to the step size.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/backward/heuristics/hints.h"

namespace reachflow {
namespace {

/// The least number of steps, and the largest product of a step size and an eigenvalue.
constexpr double min_step_count = 100;
constexpr double max_step_angle = 0.5;

/// The linearization of one step, with the mean of the slopes of each node.
class MeanLinearization {
 public:
  explicit MeanLinearization(const RelaxedStep& step)
      : step_(step), slopes_(step.graph->nodes.size()), changes_(slopes_.size()) {
    for (std::size_t i = step.variables.size(); i < slopes_.size(); ++i) {
      for (const std::size_t side : {0, 1}) {
        const std::span<const RelaxationPlane> planes = step.relaxation.get_planes(i, side);
        for (const RelaxationPlane& plane : planes) {
          for (const std::size_t j : {0, 1})
            slopes_[i][j] += plane.slopes[j] / static_cast<double>(2 * planes.size());
        }
      }
    }
  }

  /// Returns the change of the outputs for the change `tangent` of the variables.
  std::vector<double> apply_jacobian(const std::vector<double>& tangent) {
    std::ranges::copy(tangent, changes_.begin());
    for (std::size_t i = tangent.size(); i < changes_.size(); ++i) {
      const RelaxationGraph::Node& node = step_.graph->nodes[i];
      double change =
          slopes_[i][0] * changes_[node.operands[0]] + slopes_[i][1] * changes_[node.operands[1]];
      for (const RelaxationGraph::Term& term : node.terms)
        change += term.coefficient * changes_[term.node];
      changes_[i] = change;
    }
    std::vector<double> result(tangent.size());
    for (const auto& [index, node] : step_.graph->outputs) result[index] = changes_[node];
    return result;
  }

  /// Returns `tangent` after the step, by a Taylor series.
  std::vector<double> propagate_tangent(std::vector<double> tangent) {
    std::vector<double> term = apply_jacobian(tangent);
    if (step_.is_jump()) return term;
    double factor = 1;
    for (int order = 1; order <= 3; ++order, term = apply_jacobian(term)) {
      factor *= step_.duration / order;
      for (std::size_t i = 0; i < tangent.size(); ++i) tangent[i] += factor * term[i];
    }
    return tangent;
  }

  /// Returns the sum of `node_errors`, each times the fractions of the radii of its operands that
  /// `tangent` accounts for.
  double attribute_errors(const std::vector<double>& tangent, std::span<const double> node_errors) {
    apply_jacobian(tangent);
    double sum = 0;
    for (std::size_t i = tangent.size(); i < changes_.size(); ++i) {
      if (!(node_errors[i] > 0)) continue;
      for (const int operand : step_.graph->nodes[i].operands) {
        const double radius = step_.relaxation.node_ranges[operand].get_radius();
        if (radius > 0) sum += node_errors[i] * std::min(1.0, std::abs(changes_[operand]) / radius);
      }
    }
    return sum;
  }

  /// Estimates the spectral radius of the Jacobian by power iteration.
  double estimate_spectral_radius() {
    constexpr int iteration_count = 12;
    std::vector<double> tangent;
    for (const RelaxedStep::VariableBounds& bounds : step_.variables)
      tangent.push_back(bounds.magnitude * std::sin(static_cast<double>(tangent.size() + 1)));
    double log_growth = 0;
    for (int iteration = -iteration_count / 2; iteration < iteration_count; ++iteration) {
      tangent = apply_jacobian(tangent);
      const double norm =
          std::sqrt(std::inner_product(tangent.begin(), tangent.end(), tangent.begin(), 0.0));
      if (!(norm > 0 && norm < infinity)) return 0;
      for (double& entry : tangent) entry /= norm;
      if (iteration >= 0) log_growth += std::log(norm);
    }
    return std::exp(log_growth / iteration_count);
  }

 private:
  const RelaxedStep& step_;
  std::vector<std::array<double, 2>> slopes_;
  std::vector<double> changes_;
};

/// False for a sum, and for an input times an operand of one sign, which its planes fit exactly.
bool has_relaxation_error(const RelaxedStep& step, std::size_t index) {
  const RelaxationGraph::Node& node = step.graph->nodes[index];
  return node.kind != RelaxationGraph::NodeKind::Sum &&
         (node.pieces.size() != 1 || step.relaxation.node_ranges[node.operands[0]].contains(0));
}

/// True if the value of `graph` depends on form `index` directly.
bool has_form(const RelaxationGraph& graph, std::size_t index) {
  return std::ranges::any_of(
      graph.nodes | std::views::drop(graph.tape.variable_count),
      [&](const RelaxationGraph::Node& node) {
        const auto is_index = [&](int operand) {
          return operand < graph.tape.variable_count && std::cmp_equal(operand, index);
        };
        if (node.form) return node.form == index;
        return node.kind == RelaxationGraph::NodeKind::Sum
                   ? std::ranges::any_of(node.terms, is_index, &RelaxationGraph::Term::node)
                   : std::ranges::any_of(node.operands, is_index);
      });
}

}  // namespace

BackwardSizeLimits suggest_size_limits() {
  return {.max_form_count = 96, .max_step_count = 8192, .max_node_count = 250'000};
}

double suggest_step_size(std::span<const RelaxedStep> steps, double total_duration,
                         int refinement_level) {
  double size = total_duration / min_step_count;
  if (steps.empty()) {
    size /= 8;
  } else if (const double rate = MeanLinearization(steps.back()).estimate_spectral_radius();
             rate * size > max_step_angle) {
    size = max_step_angle / rate;
  }
  return std::ldexp(size, -refinement_level);
}

double suggest_step_growth(double step_size) { return 1.25 * step_size; }

double suggest_step_retry(double duration, double total_duration) {
  const auto max_step_count = static_cast<double>(suggest_size_limits().max_step_count);
  return 4 * max_step_count * duration > total_duration ? duration / 2 : 0;
}

double suggest_step_division(double remaining, double step_size) {
  return remaining / std::max(1.0, std::ceil(remaining / step_size - 0.1));
}

int suggest_enclosure_iterations() { return 12; }

Interval suggest_widened_increment(const Interval& increment) {
  return increment + make_symmetric_interval(0.1 * increment.get_width() + 0x1p-300);
}

std::vector<double> suggest_lane_weights(const BackwardProblem& problem, const BackwardMode& mode,
                                         const Box& ranges, bool is_near_unsafe_set) {
  std::vector<double> weights;
  for (const std::size_t index : problem.substituted_forms) {
    const bool is_read = std::ranges::any_of(
        mode.unsafe_set | std::views::join,
        [&](const UnsafeConstraintGraph& constraint) { return has_form(constraint.value, index); });
    const double radius = ranges[index].get_radius();
    const double importance = is_read || !is_near_unsafe_set ? 1 : 1e-3;
    weights.insert(weights.end(), 2, radius > 0 ? importance / radius : 0);
  }
  return weights;
}

void record_node_errors(std::span<const RelaxedStep> steps, const SubstitutionTrace& trace,
                        std::span<const double> lane_weights, std::span<double> node_errors,
                        double& discretization_error) {
  LaneArray weights = LaneArray::Zero();
  std::ranges::copy(lane_weights, weights.begin());
  discretization_error += (weights * trace.discretization_error).sum();
  std::size_t first_plane = trace.first_plane;
  for (const RelaxedStep& step : steps.subspan(trace.first_step)) {
    for (std::size_t i = step.variables.size(); i < step.graph->nodes.size(); ++i) {
      const SelectedPlanes& plane = trace.planes[first_plane + i];
      if (has_relaxation_error(step, i))
        node_errors[first_plane + i] += (weights * plane.weight.abs() * plane.radius).sum();
    }
    first_plane += step.graph->nodes.size();
  }
}

// The error of a node is about proportional to the product of the radii of its two operands.
ErrorSources suggest_error_sources(std::span<const RelaxedStep> steps,
                                   std::span<const double> node_errors,
                                   double discretization_error) {
  const std::size_t variable_count = steps.front().variables.size();
  const double total =
      std::accumulate(node_errors.begin(), node_errors.end(), discretization_error);
  ErrorSources sources{.variables = std::vector<double>(variable_count)};
  if (!(total > 0 && total < infinity)) return sources;
  sources.step_size = 2 * discretization_error / total;
  std::vector<std::vector<double>> tangents(variable_count, sources.variables);
  for (std::size_t i = 0; i < variable_count; ++i)
    tangents[i][i] = steps.front().variables[i].start.get_radius();
  for (const RelaxedStep& step : steps) {
    MeanLinearization linearization(step);
    for (std::size_t i = 0; i < variable_count; ++i) {
      if (steps.front().variables[i].start.get_radius() == 0) continue;
      sources.variables[i] += linearization.attribute_errors(tangents[i], node_errors) / total;
      tangents[i] = linearization.propagate_tangent(std::move(tangents[i]));
    }
    if (!step.is_jump() && &step != &steps.back()) {
      std::vector<double> motion;
      for (const auto& [from, to] : std::views::zip(step.variables, (&step + 1)->variables))
        motion.push_back((to.start.get_midpoint() - from.start.get_midpoint()) / 2);
      sources.step_size += linearization.attribute_errors(motion, node_errors) / total;
    }
    node_errors = node_errors.subspan(step.graph->nodes.size());
  }
  return sources;
}

double suggest_relaxation_work(const RelaxationGraph& graph, bool has_planes) {
  double work = 1 + 0.1 * static_cast<double>(graph.nodes.size() + graph.term_count);
  for (const RelaxationGraph::Node& node : graph.nodes)
    work += static_cast<double>(node.program.size()) * (has_planes ? 8 : 1.5);
  return work;
}

double suggest_substitution_work(std::size_t operation_count) {
  return 6e-3 * static_cast<double>(operation_count);
}

}  // namespace reachflow
