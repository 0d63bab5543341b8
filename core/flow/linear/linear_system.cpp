#include "core/flow/linear/linear_system.h"

#include <cmath>
#include <vector>

#include "core/flow/heuristics/hints.h"
#include "core/flow/linear/linear_engine.h"

namespace reachflow {
namespace {

bool has_only_rounding_width(const Interval& value) {
  return value.get_radius() <= LinearSystem::relative_error / 2 * std::abs(value.get_midpoint());
}

/// Uses power iteration.
Estimate estimate_spectral_radius(const SparseMatrix& a) {
  constexpr int iteration_count = 24;
  DenseVector v = DenseVector::LinSpaced(a.rows(), 1, 1e3).array().sin();
  double log_growth = 0;
  for (int iteration = 0; iteration < 2 * iteration_count; ++iteration) {
    v = a * v.normalized();
    if (v.norm() == 0) return {};
    if (iteration >= iteration_count) log_growth += std::log(v.norm());
  }
  return {std::exp(log_growth / iteration_count)};
}

}  // namespace

std::shared_ptr<const LinearSystem> make_linear_system(std::span<const Expression> derivatives,
                                                       double horizon) {
  const auto state_count = static_cast<int>(derivatives.size());
  int signal_count = 0;
  std::vector<Expression> exposed;
  for (const Expression& derivative : derivatives)
    exposed.push_back(derivative.replace_signals(state_count, signal_count));
  const Tape tape = compile_tape(exposed, state_count + signal_count);
  if (!tape.is_affine() || !(horizon > 0)) return nullptr;

  std::vector<Eigen::Triplet<double>> entries;
  std::vector<Eigen::Triplet<double>> inputs;
  DenseVector drift = DenseVector::Zero(state_count);
  DenseVector disturbance_bound = DenseVector::Zero(state_count);
  int input_count = signal_count;
  for (int i = 0; i < state_count; ++i) {
    for (const Tape::Term& term : tape.outputs[i]) {
      const Interval& value = term.enclosure;
      if (term.node < state_count) {
        if (!has_only_rounding_width(value) || value.get_magnitude() < 1e-100) return nullptr;
        entries.emplace_back(i, term.node, value.get_midpoint());
        continue;
      }
      if (term.node == tape.get_constant_node()) {
        drift[i] = value.get_midpoint();
      } else {
        inputs.emplace_back(i, term.node - state_count, value.get_midpoint());
      }
      if (has_only_rounding_width(value)) {
        disturbance_bound[i] = round_sum_up(disturbance_bound[i], value.get_radius());
      } else {
        inputs.emplace_back(i, input_count++, value.get_radius());
      }
    }
  }
  SparseMatrix a(state_count, state_count);
  a.setFromTriplets(entries.begin(), entries.end());
  SparseMatrix b(state_count, input_count);
  b.setFromTriplets(inputs.begin(), inputs.end());
  const std::optional<MatrixExponentialBound> exponential_bound =
      MatrixExponentialBound::compute_bound(a, LinearSystem::relative_error, horizon);
  if (!exponential_bound ||
      is_taylor_fallback_suggested(state_count, exponential_bound->get_gain(),
                                   exponential_bound->get_growth_rate() * horizon))
    return nullptr;
  return std::make_shared<const LinearSystem>(LinearSystem{
      a, drift, b, disturbance_bound, *exponential_bound, estimate_spectral_radius(a)});
}

}  // namespace reachflow
