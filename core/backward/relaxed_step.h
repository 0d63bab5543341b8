// The data that back-substitution shares with its heuristics.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/backward/relaxation.h"

namespace reachflow {

/// A block is a group of directions that are substituted together, one in each lane. Lane 2j has
/// form j of the block, and lane 2j + 1 its negative.
inline constexpr int lane_count = 4;
inline constexpr std::size_t forms_per_block = lane_count / 2;
using LaneArray = Eigen::Array<double, lane_count, 1>;

/// A time step or a jump, with a relaxation that holds for every run throughout it.
struct RelaxedStep {
  /// What a step states about one variable.
  struct VariableBounds {
    Interval start;  ///< Contains the variable at the start of the step.
    /// `drift` ± `drift_radius` contains 0 and one fifth of the duration times the derivative, with
    /// a margin for rounding.
    double drift = 0;
    double drift_radius = 0;
    double magnitude = 0;  ///< Bounds the absolute value throughout the step.
    /// Approximates the loss of a unit weight if back-substitution stops at `start`.
    double truncation_loss = 0;
  };

  /// A variable whose `start` may be cut by `bounds`, which no relaxation accounts for.
  struct Cut {
    std::size_t variable = 0;
    Interval bounds;
  };

  const RelaxationGraph* graph = nullptr;
  double duration = 0;  ///< 0 for a jump. Otherwise within 2^-52 of the exact one, relatively.
  Relaxation relaxation;
  std::vector<VariableBounds> variables;
  std::vector<Cut> cuts;

  bool is_jump() const { return duration == 0; }
};

/// The plane that each lane of a block used at one node of one step.
struct SelectedPlanes {
  std::array<LaneArray, 2> slopes;
  LaneArray offset;
  LaneArray radius;
  LaneArray weight;  ///< The integral of the multiplier of the node over the step.
  std::array<std::uint8_t, lane_count> sides;
};

/// By side and lane: a number in [0, 1] that selects between the planes of one node of one step.
/// For a cut variable, it is the fraction of the adjoint that is bounded over its `start`.
using PlanePositions = std::array<std::array<float, lane_count>, 2>;

/// The record of one back-substitution of a block.
struct SubstitutionTrace {
  std::size_t first_step = 0;      ///< The step at whose start it stopped.
  std::vector<LaneArray> adjoint;  ///< By variable, at that time.
  /// By step and node, in the order of the steps. Only the steps from `first_step` on are set.
  std::vector<SelectedPlanes> planes;
  std::size_t first_plane = 0;  ///< The index in `planes` of the first node of `first_step`.
  /// The part of the bound that is due to the discretization of time.
  LaneArray discretization_error = LaneArray::Zero();
};

/// Estimates of the fractions of a bound's error that each kind of refinement would address.
struct ErrorSources {
  std::vector<double> variables;  ///< Bisecting the initial range of each variable.
  double step_size = 0;           ///< Halving the steps.
};

}  // namespace reachflow
