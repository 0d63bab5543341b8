#pragma once

#include <span>
#include <vector>

#include "core/numeric/interval.h"

namespace reachflow {

struct LinearTerm {
  int axis;
  Interval coefficient;
};

/// Σ coefficient·x[axis], for some coefficients in their intervals. No axis appears twice.
using LinearForm = std::vector<LinearTerm>;

inline LinearForm make_axis_form(int axis) { return {{axis, 1}}; }

inline Interval enclose_form(const LinearForm& form, std::span<const Interval> box) {
  Interval sum;
  for (const LinearTerm& term : form) sum += term.coefficient * box[term.axis];
  return sum;
}

/// sum += factor·form.
inline void add_scaled_form(LinearForm& sum, const Interval& factor, const LinearForm& form) {
  for (const LinearTerm& term : form) {
    const auto iterator = std::ranges::find(sum, term.axis, &LinearTerm::axis);
    if (iterator == sum.end()) {
      sum.push_back({term.axis, factor * term.coefficient});
    } else {
      iterator->coefficient += factor * term.coefficient;
    }
  }
}

}  // namespace reachflow
