#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/flow/auxiliary_rows.h"
#include "core/flow/flow_problem.h"
#include "core/flow/flowpipe.h"
#include "core/flow/heuristics/hints.h"
#include "core/flow/lazy_enclosure.h"
#include "core/flow/taylor/generator_absorption.h"
#include "core/flow/taylor/taylor_step.h"
#include "core/sets/image.h"
#include "core/support/precondition.h"
#include "core/taylor/jet_conversion.h"

namespace reachflow {

/// A flowpipe of validated Taylor-model steps.
template <class Scalar>
class TaylorFlowpipe final : public Flowpipe, private LazyEnclosure {
 public:
  TaylorFlowpipe(const FlowProblem& problem, const ConstrainedImageSet& start,
                 WitnessGuarantee witness_guarantee)
      : TaylorFlowpipe(problem, make_initial_state(problem, start, witness_guarantee)) {}

  bool advance_step(bool keep_parameterization) override {
    is_reparameterized_ = false;
    clear_cache();
    if (remainder_) finish_step();
    if (!keep_parameterization && is_absorption_attempt_suggested(++step_count_))
      absorb_generators();
    if (!state_.clock.is_finished()) remainder_ = validate_step();
    return remainder_.has_value();
  }

  bool is_reparameterized() const override { return is_reparameterized_; }
  std::vector<std::unique_ptr<Flowpipe>> take_split_flowpipes() override {
    return std::exchange(split_flowpipes_, {});
  }
  void limit_duration(double time) override { state_.clock.limit_duration(time); }

  const Enclosure& get_time_interval_set() const override {
    REACHFLOW_EXPECTS(remainder_.has_value());
    return *this;
  }
  Interval get_local_time() const override {
    return {state_.clock.get_time(), state_.clock.get_time() + step_size_};
  }
  int get_order() const override { return step_->get_order(); }
  ConstrainedImageSet get_time_point_set() const override {
    return to_image_set(0, [&](int i) {
      return to_taylor_model(state_.set.basis, state_.set.polynomials[i], 0, 0);
    });
  }

  void clear_witness_guarantee() override { state_.witness_guarantee = WitnessGuarantee::None; }
  void restrict_domain(const Subdomain& subdomain) override { pending_subdomain_ = subdomain; }
  std::optional<IntegrationFailure> get_failure() const override { return failure_; }
  IntegrationDiagnostics get_diagnostics() const override {
    return state_.controller.suggest_diagnostics();
  }

 private:
  /// The state that is copied when the set is split.
  struct IntegratorState {
    ParametricZonotope<Scalar> set;
    AuxiliaryRows auxiliary_rows;
    StepClock clock;
    StepController controller;
    WitnessGuarantee witness_guarantee;
    int split_count = 0;
  };

  TaylorFlowpipe(const FlowProblem& problem, IntegratorState state)
      : problem_(problem),
        state_count_(problem.dynamics.variable_count),
        state_(std::move(state)),
        estimates_(state_count_),
        variational_estimates_(state_count_),
        extents_(state_count_) {}

  static IntegratorState make_initial_state(const FlowProblem& problem,
                                            const ConstrainedImageSet& start,
                                            WitnessGuarantee witness_guarantee) {
    const Tape& tape = problem.dynamics;
    const auto rows = std::span(start.get_rows()).first(tape.variable_count);
    const MonomialBasis& basis = *start.get_basis();
    const int row_degree =
        std::ranges::max_element(rows, {}, &TaylorModel::get_degree)->get_degree();
    const int degree =
        std::max({1, row_degree, std::min(suggest_jet_degree(tape, rows), basis.get_degree())});
    const GeneratorLayout layout = suggest_generator_layout(tape, basis, problem.refinement);
    const int block_count = layout.is_affine ? basis.get_variable_count() + 1 : 1;
    ParametricZonotope<Scalar> set{
        start.get_basis(), {}, {tape.variable_count, block_count, layout.max_count}};
    const KernelTable<Scalar> kernels = select_kernels<Scalar>();
    std::vector<double> errors;
    for (const TaylorModel& row : rows) {
      load_jet(set.polynomials.emplace_back(basis, degree), row, 0, kernels);
      errors.push_back(row.get_independent_error());
      const std::size_t i = errors.size() - 1;
      if (i >= problem.exact_start.size() || !problem.exact_start[i]) continue;
      const auto value = Ball<Scalar>::from_rational(*problem.exact_start[i]);
      set_constant(set.polynomials[i], value.midpoint);
      errors[i] = value.radius;
    }
    set.generators.add_generators(count_generators(rows), [&](int i, std::size_t j) {
      return Scalar(j < rows[i].get_generators().size() ? rows[i].get_generators()[j] : 0);
    });
    set.generators.add_box(errors);
    const StepClock clock = problem.make_step_clock();
    return {
        .set = std::move(set),
        .auxiliary_rows = {start, tape.variable_count},
        .clock = clock,
        .controller = {tape, problem.accuracy, problem.refinement, degree, problem.horizon, clock},
        .witness_guarantee = witness_guarantee};
  }

  static void set_constant(Jet<Scalar>& polynomial, const Scalar& value) {
    polynomial.get_row(0)[0] = value;
    polynomial.commit_row(0, 0, select_kernels<Scalar>());
  }

  /// Returns nullopt after an integration failure.
  std::optional<ValidatedRemainder> validate_step() {
    if (!step_) {
      step_.emplace(problem_.dynamics, *state_.set.basis,
                    state_.set.polynomials.front().get_max_degree(),
                    state_.set.generators.get_block_count());
    }
    StepController& controller = state_.controller;
    while (true) {
      step_size_ = state_.clock.clamp_step(controller.suggest_step_size(state_.clock));
      const StepParameters& parameters = controller.suggest_parameters();
      const bool is_expanded =
          step_->expand_series(state_.set, step_size_, parameters, problem_.deadline);
      if (is_expanded) {
        estimate_errors();
        if ((controller.is_split_suggested(estimates_) && split_domain()) ||
            controller.is_retry_after_expansion_suggested(estimates_))
          continue;
        if (const auto remainder = step_->validate_remainder(state_.set, parameters)) {
          estimate_variational_errors();
          if (controller.is_retry_after_validation_suggested(variational_estimates_)) continue;
          return remainder;
        }
      }
      if (!recover_from_failure(is_expanded)) return std::nullopt;
    }
  }

  /// Splits the set or shortens the step. If neither is possible, records the failure and returns
  /// false.
  bool recover_from_failure(bool is_expanded) {
    const Tape::Node* const call = step_->get_failed_call();
    const bool is_too_wide = !is_expanded && call != nullptr && !step_->is_analytic_on(state_.set);
    if (!problem_.deadline.has_expired() &&
        ((is_too_wide && split_domain()) || state_.controller.is_retry_after_failure_suggested()))
      return true;
    const double time = state_.clock.get_time();
    failure_ = call != nullptr && !is_always_in_restricted_domain(*call)
                   ? IntegrationFailure{time, call->source, call->function}
                   : IntegrationFailure{time, {}};
    return false;
  }

  /// True if interval arithmetic shows that no state is outside the domain of `call`, as for
  /// 1/(1 + sin(x)²). Its failure is then due to the width of the set.
  bool is_always_in_restricted_domain(const Tape::Node& call) const {
    const FunctionDomain& domain = get_function_definition(call.function).domain;
    const TapeEnclosure ranges(problem_.dynamics, Box(state_count_, Interval::make_entire_line()),
                               true);
    return domain.is_restricted() &&
           domain.has_in_interior(ranges.get_node_range(call.operands[0]));
  }

  void estimate_errors() {
    for (int i = 0; i < state_count_; ++i) {
      const Jet<Scalar>& jet = step_->get_polynomial(i);
      const Majorant& defect = step_->get_defect(i);
      estimates_[i] = {
          .magnitude = jet.get_norm(0) + jet.get_norm(1),
          .radius = jet.get_tail_norms(0)[1] + state_.set.generators.get_row_norms()[i],
          .generator_radius = state_.set.generators.get_row_norms()[i],
          .last_term = jet.get_norm(step_->get_order()),
          .time_error = defect.time_truncation,
          .space_error = defect.space_truncation,
          .other_error = defect.mean - defect.time_truncation - defect.space_truncation};
    }
  }

  void estimate_variational_errors() {
    const VariationalFlow<Scalar>& flow = step_->get_variational_flow();
    for (int i = 0; i < state_count_; ++i) {
      variational_estimates_[i] = {.image_mean = flow.get_image_bound(i).mean,
                                   .defect_mean = step_->get_defect(i).mean,
                                   .truncation_residual = flow.get_truncation_residual(i)};
    }
    for (const auto& entry : flow.get_entries()) {
      if (entry.row == entry.column)
        variational_estimates_[entry.row].stiffness = std::abs(entry.sup);
    }
  }

  void finish_step() {
    step_->advance_set(state_.set, *remainder_, state_.controller.suggest_parameters());
    state_.clock.advance_time(std::exchange(step_size_, 0));
    state_.controller.record_step(estimates_, remainder_->get_radii());
    remainder_.reset();
    const std::span<const double> inputs = state_.clock.get_inputs();
    for (std::size_t j = 0; j < inputs.size(); ++j)
      set_constant(state_.set.polynomials[state_count_ - inputs.size() + j], Scalar(inputs[j]));
    if (pending_subdomain_) restrict_state(state_, *pending_subdomain_);
    pending_subdomain_.reset();
  }

  void absorb_generators() {
    ParametricZonotope<Scalar>& set = state_.set;
    set.estimate_extents(extents_);
    if (!state_.controller.is_reparameterization_suggested(extents_)) return;
    for (int l = 0; l + 1 < set.generators.get_block_count(); ++l) {
      // An auxiliary row cannot follow the reparameterization.
      if (state_.auxiliary_rows.has_parameter_dependency(l) ||
          !GeneratorAbsorption<Scalar>(set, l).absorb_generators())
        continue;
      is_reparameterized_ = true;
      state_.witness_guarantee =
          std::min(state_.witness_guarantee, state_.auxiliary_rows.has_constraints()
                                                 ? WitnessGuarantee::None
                                                 : WitnessGuarantee::SomeRun);
    }
  }

  static void restrict_state(IntegratorState& state, const Subdomain& subdomain) {
    state.set.restrict_domain(subdomain);
    state.auxiliary_rows.restrict_domain(subdomain);
  }

  /// Bisects the domain along one parameter, and splits off the upper half. Returns false if the
  /// set is unchanged.
  bool split_domain() {
    if (!problem_.may_split || state_.split_count >= suggest_max_splits(problem_.refinement))
      return false;
    std::vector<TaylorModel> polynomials;
    for (int i = 0; i < state_count_; ++i)
      polynomials.push_back(to_taylor_model(state_.set.basis, step_->get_polynomial(i), 1, 0));
    state_.set.estimate_extents(extents_);
    const int axis = state_.controller.suggest_split_axis(polynomials, extents_);
    const int parameter_count = state_.set.basis->get_variable_count();
    if (axis < 1 || axis > parameter_count) return false;

    ++state_.split_count;
    is_reparameterized_ = true;
    if (state_.witness_guarantee == WitnessGuarantee::SomeRun)
      state_.witness_guarantee = WitnessGuarantee::None;
    state_.controller.record_split();
    IntegratorState other = state_;
    restrict_state(other, Subdomain(parameter_count).make_slice(axis, 1, 2));
    split_flowpipes_.emplace_back(new TaylorFlowpipe(problem_, std::move(other)));
    restrict_state(state_, Subdomain(parameter_count).make_slice(axis, 0, 2));
    return true;
  }

  void append_bounding_box(Box& box) const override {
    for (int i = 0; i < state_count_; ++i) {
      const double error =
          round_sum_up(state_.set.generators.get_row_norms()[i], bound_step_error(i));
      box.push_back(step_->get_polynomial(i).enclose_values(step_->get_order()) +
                    make_symmetric_interval(error));
    }
    state_.auxiliary_rows.complete_box(box, get_local_time());
  }

  /// Bounds the error of a variable over the step, excluding the generators at the start of the
  /// step.
  double bound_step_error(int index) const {
    return round_sum_up(remainder_->get_radii()[index],
                        step_->get_variational_flow().bound_displacement(index));
  }

  /// `get_polynomial(i)` returns variable i without its generators. τ in [0, 1] spans `duration`.
  template <class PolynomialGetter>
  ConstrainedImageSet to_image_set(double duration, PolynomialGetter get_polynomial) const {
    const GeneratorMatrix<Scalar>& generators = state_.set.generators;
    std::vector<TaylorModel> rows;
    rows.reserve(state_count_ + state_.auxiliary_rows.size());
    for (int i = 0; i < state_count_; ++i) {
      TaylorModel& row = rows.emplace_back(get_polynomial(i));
      if (generators.get_row_norms()[i] == 0) continue;
      std::vector<double> constant_parts(generators.get_count());
      row.add_error(round_sum_up(round_to_doubles(generators.get_row(i), constant_parts),
                                 generators.get_slope_norms()[i]));
      row.set_generators(std::move(constant_parts));
    }
    return state_.auxiliary_rows.complete_set(std::move(rows), state_.clock.get_time(), duration);
  }

  ConstrainedImageSet make_image_set() const override {
    return to_image_set(step_size_, [&](int i) {
      return to_taylor_model(state_.set.basis, step_->get_polynomial(i), step_->get_order(),
                             bound_step_error(i));
    });
  }

  WitnessGuarantee get_witness_guarantee() const override { return state_.witness_guarantee; }

  FlowProblem problem_;
  int state_count_;
  IntegratorState state_;
  double step_size_ = 0;
  bool is_reparameterized_ = false;
  std::size_t step_count_ = 0;
  std::optional<TaylorStep<Scalar>> step_;  ///< Created lazily, to keep queued flowpipes small.
  std::optional<ValidatedRemainder> remainder_;  ///< Of the current step, if there is one.
  std::vector<std::unique_ptr<Flowpipe>> split_flowpipes_;
  std::vector<StateErrorEstimates> estimates_;
  std::vector<VariationalEstimates> variational_estimates_;
  std::vector<VariableExtent> extents_;
  std::optional<Subdomain> pending_subdomain_;
  std::optional<IntegrationFailure> failure_;
};

}  // namespace reachflow
