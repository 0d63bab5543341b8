// Bounds on linear functions of the state, by adjoints that run back through relaxed steps.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "core/backward/relaxed_step.h"

namespace reachflow {

/// Bounds on one form, for every run and the last step.
struct FormBounds {
  Interval end;  ///< Contains the form at the end of the step.
  /// Throughout a time step, the form is in `curvature` plus the hull of `end` and of any range
  /// that it has at the start.
  Interval curvature;
};

/// A sequence of consecutive steps. docs/backward.md has the proof of the bounds.
class BackSubstitution {
 public:
  BackSubstitution(int variable_count, std::size_t block_count);

  void append_step(RelaxedStep step);
  /// `step` must have the same graph as the last step.
  void replace_last_step(RelaxedStep step) { steps_.back() = std::move(step); }
  std::span<const RelaxedStep> get_steps() const { return steps_; }

  /// Bounds `forms`, at most `forms_per_block` with point coefficients, and then moves the planes
  /// of `block` towards tighter bounds at `learning_rate`. Stops at an earlier step once that loses
  /// at most about `tolerances[j]` for each form j.
  std::array<FormBounds, forms_per_block> bound_forms(
      std::size_t block, std::span<const LinearForm* const> forms,
      const std::array<double, forms_per_block>& tolerances, double learning_rate);

  /// The record of the latest `bound_forms`.
  const SubstitutionTrace& get_trace() const { return trace_; }
  /// The number of nodes and terms that all substitutions have visited.
  std::size_t get_operation_count() const { return operation_count_; }

 private:
  /// The degree in time of the multipliers.
  static constexpr int degree = 3;

  void select_planes(const Relaxation& relaxation, std::size_t node, const LaneArray& weight,
                     const PlanePositions& positions, SelectedPlanes& selected) const;
  void sweep_graph(const RelaxedStep& step, int order, const PlanePositions* positions,
                   SelectedPlanes* planes);
  LaneArray substitute_jump(const RelaxedStep& step, const PlanePositions* positions,
                            SelectedPlanes* planes);
  LaneArray substitute_flow(const RelaxedStep& step, const PlanePositions* positions,
                            SelectedPlanes* planes);
  LaneArray substitute_cut(const Interval& range, const PlanePositions& positions,
                           SelectedPlanes& selected, LaneArray& adjoint) const;
  LaneArray bound_curvature(const RelaxedStep& step, const SelectedPlanes* planes) const;

  std::vector<RelaxedStep> steps_;
  /// By block, and then like `SubstitutionTrace::planes`.
  std::vector<std::vector<PlanePositions>> positions_;
  SubstitutionTrace trace_;
  /// The coefficients of the adjoint in the backward time of a step, by order and variable.
  std::array<std::vector<LaneArray>, degree + 2> adjoint_;
  /// The coefficients of the multipliers, by order and node.
  std::array<std::vector<LaneArray>, degree + 1> weights_;
  std::size_t operation_count_ = 0;
};

}  // namespace reachflow
