#pragma once

#include <cstdint>
#include <vector>

#include "core/model/constraint.h"
#include "core/model/mode_id.h"

namespace reachflow {

/// The states in image(domain) that satisfy `constraints`.
struct InitialSet {
  /// Determines which of its states a counterexample may start from.
  enum class Origin : std::uint8_t {
    Given,  ///< Any: a run selects a point of `domain` and a value in each range of `image`.
    /// Saved by an analysis, with one reachable state for each point of `domain`. The ranges in
    /// `image` are unknown errors, so a run may not select their values.
    SavedExact,
    SavedOverApproximation,  ///< None: no state is known to be reachable.
  };

  ModeId mode{};
  std::vector<RationalRange> domain;
  std::vector<Expression> image;  ///< One per variable, over the coordinates of `domain`.
  Conjunction constraints;        ///< Over the variables.
  std::vector<int> unbounded_variables = {};  ///< Bounded only by `constraints`.
  Origin origin = Origin::Given;
};

/// Returns the initial set of all points of the finite `box` in `mode`.
InitialSet make_initial_set(ModeId mode, const Box& box);

/// Returns a box that contains `set`. Ignores `set.constraints`.
Box enclose_initial_set(const InitialSet& set);

}  // namespace reachflow
