#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/model/tape.h"
#include "core/taylor/jet_algebra.h"

namespace reachflow {

/// A linear combination on a tape, with its coefficients rounded to `Scalar`.
template <class Scalar>
struct RoundedSum {
  std::vector<typename JetAlgebra<Scalar>::WeightedJet> summands;
  std::vector<int> nodes;
  std::vector<double> magnitudes;  ///< Upper bounds on |coefficient|.
  std::vector<double> radii;       ///< Upper bounds on |coefficient - weight|.
};

/// A jet for every node of a tape, with a bound on its distance from the true value of the node.
/// docs/step.md has the error rules and their proofs.
///
/// The caller writes row k of the variables and calls `compute_row(k)`, for k = 0, 1, ...; so a row
/// of the variables may depend on earlier rows of the nodes, as in an ODE.
template <class Scalar>
class TapeJets {
 public:
  /// Nodes that only the Jacobian needs are truncated to `jacobian_degree`, or omitted if that is
  /// 0.
  TapeJets(const Tape& tape, const MonomialBasis& basis, int degree, int jacobian_degree)
      : tape_(&tape),
        algebra_(basis),
        nodes_(jacobian_degree > 0 ? tape.nodes.size() : tape.value_node_count) {
    jets_.reserve(nodes_.size());
    for (int i = 0; i < get_node_count(); ++i) {
      jets_.emplace_back(basis,
                         i < tape.value_node_count ? degree : std::min(degree, jacobian_degree));
    }
    for (int i = get_first_operation(); i < get_node_count(); ++i) {
      const Tape::Node& node = tape.nodes[i];
      nodes_[i].sum = round_sum(node.terms);
      if (node.kind != Tape::NodeKind::Call) continue;
      nodes_[i].definition = &get_function_definition(node.function);
      nodes_[i].series = make_taylor_series<Scalar>(node.function);
    }
    for (const Tape::LinearCombination& output : tape.outputs)
      outputs_.push_back(round_sum(output));
    jets_[tape.get_constant_node()].get_row(0)[0] = Scalar(1.0);
    jets_[tape.get_constant_node()].commit_row(0, 0, algebra_.get_kernels());
  }
  TapeJets(const TapeJets&) = delete;
  TapeJets& operator=(const TapeJets&) = delete;
  ~TapeJets() = default;

  JetAlgebra<Scalar>& get_algebra() { return algebra_; }
  Jet<Scalar>& get_jet(int node) { return jets_[node]; }
  const Jet<Scalar>& get_jet(int node) const { return jets_[node]; }
  const RoundedSum<Scalar>& get_output(int index) const { return outputs_[index]; }

  void reserve_order(int order) {
    for (Jet<Scalar>& jet : jets_) jet.reserve_rows(order);
  }

  /// Allows the nodes to truncate terms that change output i by about `tolerances[i]`, as estimated
  /// from the node norms of the previous evaluation. Truncated terms are always added to the
  /// errors.
  void set_tolerances(std::span<const double> tolerances) {
    for (NodeState& node : nodes_) node.tolerance = infinity;
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      distribute_tolerance(outputs_[i], tolerances[i]);
    for (int i = tape_->value_node_count - 1; i >= get_first_operation(); --i) {
      const Tape::Node& node = tape_->nodes[i];
      const double tolerance = nodes_[i].tolerance;
      switch (node.kind) {
        case Tape::NodeKind::Leaf: break;
        case Tape::NodeKind::Sum: distribute_tolerance(nodes_[i].sum, tolerance); break;
        case Tape::NodeKind::Product:
          tighten_tolerance(node.operands[0], tolerance / nodes_[node.operands[1]].norm.sup);
          tighten_tolerance(node.operands[1], tolerance / nodes_[node.operands[0]].norm.sup);
          break;
        case Tape::NodeKind::Call:
          tighten_tolerance(node.operands[0], tolerance / nodes_[node.derivative_node].norm.sup);
          tighten_tolerance(node.derivative_node, tolerance / nodes_[i].variation.sup);
          break;
      }
    }
    // A derivative node may follow its call on the tape, in which case the reverse pass assigns no
    // tolerance to its operands.
    for (int i = get_first_operation(); i < get_node_count(); ++i) {
      if (nodes_[i].tolerance == infinity) nodes_[i].tolerance = 0;
    }
  }

  /// Returns false if a function is not analytic at the center of its argument.
  bool compute_row(int k) {
    if (k == 0) failed_call_ = nullptr;
    for (int i = get_first_operation(); i < get_node_count(); ++i) {
      const Tape::Node& node = tape_->nodes[i];
      NodeState& state = nodes_[i];
      const typename JetAlgebra<Scalar>::TruncationLimits limits{jets_[i].get_max_degree(),
                                                                 state.tolerance};
      typename JetAlgebra<Scalar>::RowError error;
      switch (node.kind) {
        case Tape::NodeKind::Leaf: break;
        case Tape::NodeKind::Sum:
          error = algebra_.combine_rows(jets_[i], k, state.sum.summands, k, Scalar(1.0));
          break;
        case Tape::NodeKind::Product:
          error = algebra_.multiply_jets(jets_[i], k, jets_[node.operands[0]],
                                         jets_[node.operands[1]], limits);
          break;
        case Tape::NodeKind::Call: {
          if (k == 0 && !expand_call_series(i)) return record_failure(i);
          const Jet<Scalar>& argument = jets_[node.operands[0]];
          error =
              k == 0 ? algebra_.compose_series(jets_[i], *state.series, argument, limits)
                     : algebra_.integrate_chain_rule(jets_[i], k, node.derivative_scale,
                                                     jets_[node.derivative_node], argument, limits);
          break;
        }
      }
      state.residual = k == 0 ? error.to_majorant(0) : state.residual + error.to_majorant(k);
    }
    return true;
  }

  /// Bounds the error of every node, after rows 0 to `order` are computed. Returns false if a
  /// function may not be analytic on the range of its argument, or a value overflows.
  bool bound_errors(int order) {
    for (int i = 0; i < get_node_count(); ++i) compute_node_norms(i, order);
    for (int i = get_first_operation(); i < get_node_count(); ++i) {
      NodeState& state = nodes_[i];
      state.error = inflate_bound(bound_node_error(i));
      state.bound = inflate_bound(state.norm.sup + state.error.sup);
      if (!(state.bound < overflow_threshold)) return record_failure(i);
    }
    return true;
  }

  /// Bounds the change of each node when each variable i deviates by up to `offsets[i]` from its
  /// true value. Returns false unless every function is analytic on the enlarged range of its
  /// argument.
  bool bound_sensitivities(std::span<const double> offsets) {
    for (int i = 0; i < tape_->variable_count; ++i) nodes_[i].sensitivity = offsets[i];
    for (int i = get_first_operation(); i < get_node_count(); ++i) {
      nodes_[i].sensitivity = inflate_bound(bound_node_sensitivity(i));
      if (!(nodes_[i].sensitivity < overflow_threshold)) return record_failure(i);
    }
    return true;
  }

  const Majorant& get_norm(int node) const { return nodes_[node].norm; }
  const Majorant& get_error(int node) const { return nodes_[node].error; }
  double get_sensitivity(int node) const { return nodes_[node].sensitivity; }

  /// Bounds |true sum - Σ weight·jet|. The caller must apply `inflate_bound` to the result.
  Majorant bound_sum_error(const RoundedSum<Scalar>& sum) const {
    Majorant error;
    for (std::size_t t = 0; t < sum.nodes.size(); ++t) {
      const NodeState& node = nodes_[sum.nodes[t]];
      error += sum.magnitudes[t] * node.error + sum.radii[t] * node.norm;
    }
    return error;
  }

  /// Returns the call node at which the last evaluation failed, or null.
  const Tape::Node* get_failed_call() const { return failed_call_; }

 private:
  struct NodeState {
    RoundedSum<Scalar> sum;
    const FunctionDefinition* definition = nullptr;  ///< For a call.
    std::optional<TaylorSeries<Scalar>> series;      ///< For a call.
    double tolerance = 0;
    /// The residual of the node's own equation on the jets of its operands.
    Majorant residual;
    Majorant norm;
    Majorant error;
    double bound = 0;  ///< Upper bound on |true value|.
    double sensitivity = 0;
    Interval argument;   ///< For a call: the range of the argument's jet.
    Interval value;      ///< For a call: the range of its own jet.
    Majorant variation;  ///< For a call: bounds |argument(τ) - argument(0)|.
  };

  int get_node_count() const { return static_cast<int>(nodes_.size()); }
  int get_first_operation() const { return tape_->get_constant_node() + 1; }

  RoundedSum<Scalar> round_sum(const Tape::LinearCombination& terms) const {
    RoundedSum<Scalar> sum;
    for (const Tape::Term& term : terms) {
      const auto coefficient = Ball<Scalar>::from_rational(term.coefficient, term.enclosure);
      sum.summands.push_back({coefficient.midpoint, &jets_[term.node]});
      sum.nodes.push_back(term.node);
      sum.magnitudes.push_back(inflate_bound(coefficient.bound_magnitude()));
      sum.radii.push_back(coefficient.radius);
    }
    return sum;
  }

  void tighten_tolerance(int node, double tolerance) {
    nodes_[node].tolerance = std::min(nodes_[node].tolerance, tolerance);
  }

  void distribute_tolerance(const RoundedSum<Scalar>& sum, double tolerance) {
    for (std::size_t t = 0; t < sum.nodes.size(); ++t) {
      tighten_tolerance(sum.nodes[t], tolerance / sum.magnitudes[t]);
    }
  }

  bool record_failure(int index) {
    const Tape::Node& node = tape_->nodes[index];
    failed_call_ = node.kind == Tape::NodeKind::Call ? &node : nullptr;
    return false;
  }

  bool expand_call_series(int index) {
    const Tape::Node& node = tape_->nodes[index];
    NodeState& state = nodes_[index];
    const Scalar& center = jets_[node.operands[0]].get_row(0)[0];
    if (!(get_magnitude(center) < overflow_threshold) ||
        !state.definition->domain.has_in_interior(enclose_scalar(center))) {
      return false;
    }
    if (state.definition->antiderivative) {
      // For a sinusoid, the derivative node is the antiderivative, up to the sign.
      state.series->assign_derivative(*nodes_[node.derivative_node].series);
    } else {
      state.series->set_center(center);
    }
    return true;
  }

  /// Computes the norm and completes the residual of a node. Both depend only on the jets.
  void compute_node_norms(int index, int order) {
    const Tape::Node& node = tape_->nodes[index];
    NodeState& state = nodes_[index];
    state.norm = inflate_bound(jets_[index].compute_majorant(0, order));
    switch (node.kind) {
      case Tape::NodeKind::Leaf:
        state.bound = inflate_bound(state.norm.sup + state.error.sup);
        break;
      case Tape::NodeKind::Sum: break;
      case Tape::NodeKind::Product: {
        const Jet<Scalar>& a = jets_[node.operands[0]];
        state.residual += JetAlgebra<Scalar>::bound_product_tail(a, jets_[node.operands[1]], order);
        break;
      }
      case Tape::NodeKind::Call: {
        const Jet<Scalar>& argument = jets_[node.operands[0]];
        const Jet<Scalar>& derivative = jets_[node.derivative_node];
        state.residual += std::abs(node.derivative_scale) *
                          JetAlgebra<Scalar>::bound_integral_tail(derivative, argument, order);
        state.argument = argument.enclose_values(order);
        state.value = jets_[index].enclose_values(order);
        state.variation = inflate_bound(argument.compute_majorant(1, order));
        break;
      }
    }
    state.residual = inflate_bound(state.residual);
  }

  /// Bounds |jet - true value| of node `index`, after `inflate_bound`.
  Majorant bound_node_error(int index) const {
    const Tape::Node& node = tape_->nodes[index];
    const NodeState& state = nodes_[index];
    switch (node.kind) {
      case Tape::NodeKind::Leaf: return state.error;
      case Tape::NodeKind::Sum: return state.residual + bound_sum_error(state.sum);
      case Tape::NodeKind::Product: {
        const NodeState& a = nodes_[node.operands[0]];
        const NodeState& b = nodes_[node.operands[1]];
        return state.residual + b.norm.sup * a.error + a.bound * b.error;
      }
      case Tape::NodeKind::Call:
        return bound_call_error(index) + propagate_error(index, nodes_[node.operands[0]].error);
    }
    std::unreachable();
  }

  /// Bounds the change of node `index` due to the sensitivities of its operands, after
  /// `inflate_bound`.
  double bound_node_sensitivity(int index) const {
    const Tape::Node& node = tape_->nodes[index];
    const NodeState& state = nodes_[index];
    switch (node.kind) {
      case Tape::NodeKind::Leaf: return state.sensitivity;
      case Tape::NodeKind::Sum: {
        double sum = 0;
        for (std::size_t t = 0; t < state.sum.nodes.size(); ++t)
          sum += state.sum.magnitudes[t] * nodes_[state.sum.nodes[t]].sensitivity;
        return sum;
      }
      case Tape::NodeKind::Product: {
        const NodeState& a = nodes_[node.operands[0]];
        const NodeState& b = nodes_[node.operands[1]];
        return a.bound * b.sensitivity + a.sensitivity * (b.bound + b.sensitivity);
      }
      case Tape::NodeKind::Call: {
        const NodeState& a = nodes_[node.operands[0]];
        const Interval offset = make_symmetric_interval(inflate_bound(a.error.sup + a.sensitivity));
        return state.series->bound_derivative(state.argument + offset) * a.sensitivity;
      }
    }
    std::unreachable();
  }

  /// Bounds the change of call `index` when its argument differs from its jet by `argument_error`.
  Majorant propagate_error(int index, const Majorant& argument_error) const {
    const NodeState& state = nodes_[index];
    const Interval range = state.argument + make_symmetric_interval(argument_error.sup);
    return state.series->bound_derivative(range) * argument_error;
  }

  /// Bounds, after `inflate_bound`, the distance of the jet of node `index` from its exact value on
  /// the jet of node `t`. The node must be part of a DerivativeRule whose operand is `t`.
  Majorant bound_rule_error(int index, int t) const {
    if (index == t) return {};
    const Tape::Node& node = tape_->nodes[index];
    Majorant error = nodes_[index].residual;
    switch (node.kind) {
      case Tape::NodeKind::Leaf: return {};        // The constant 1.
      case Tape::NodeKind::Product: return error;  // t².
      case Tape::NodeKind::Sum:                    // Its coefficients are exact integers.
        for (const Tape::Term& term : node.terms)
          error += term.enclosure.get_magnitude() * bound_rule_error(term.node, t);
        return error;
      case Tape::NodeKind::Call:
        error = bound_call_error(index);
        if (node.operands[0] == t) return error;
        return error + propagate_error(index, inflate_bound(bound_rule_error(node.operands[0], t)));
    }
    std::unreachable();
  }

  /// Bounds e = jet - function(argument's jet). It satisfies e' = residual + d·a', where the error
  /// d of the derivative's jet has |d| <= offset + feedback·|e|. Gronwall's lemma gives the bound.
  Majorant bound_call_error(int index) const {
    const Tape::Node& node = tape_->nodes[index];
    const NodeState& state = nodes_[index];
    const FunctionDefinition& definition = *state.definition;
    // The errors of a sinusoid and its derivative rotate together.
    if (definition.is_sinusoid) return state.residual + nodes_[node.derivative_node].residual;
    const bool is_value_operand = definition.derivative.operand == DerivativeRule::Operand::Value;
    const Majorant offset =
        std::abs(node.derivative_scale) *
        bound_rule_error(node.derivative_node, is_value_operand ? index : node.operands[0]);
    const double feedback =
        is_value_operand
            ? definition.bound_lipschitz_constant({state.argument, state.value, state.norm.sup})
            : 0;
    const double variation = state.variation.sup;
    return inflate_bound(bound_exp(inflate_bound(variation * feedback)) *
                         inflate_bound(state.residual + variation * offset));
  }

  const Tape* tape_;
  JetAlgebra<Scalar> algebra_;
  std::vector<Jet<Scalar>> jets_;
  std::vector<NodeState> nodes_;
  std::vector<RoundedSum<Scalar>> outputs_;
  const Tape::Node* failed_call_ = nullptr;
};

}  // namespace reachflow
