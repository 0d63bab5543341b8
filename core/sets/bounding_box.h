#pragma once

#include "core/sets/constraint_set.h"

namespace reachflow {

/// Returns a box that contains the intersection of `box` and `constraint_set`. It differs from
/// `box` only at infinite endpoints, which become finite where a bound is proved.
Box enclose_bounding_box(const ConstraintSet& constraint_set, Box box);

}  // namespace reachflow
