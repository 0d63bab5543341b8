// Range bounds of a Taylor model, and contraction of its domain to a sublevel set.
#pragma once

#include "core/numeric/interval.h"
#include "core/taylor/subdomain.h"
#include "core/taylor/taylor_model.h"

namespace reachflow {

/// Contains the range of `model`. Cheap, and tight for an affine polynomial.
Interval enclose_range(const TaylorModel& model);

/// Returns an upper bound on `model`, refined by monotonicity tests and up to `max_bisections`
/// bisections.
double compute_upper_bound(const TaylorModel& model, int max_bisections);

/// Returns an upper bound, for every ξ, on the mean over τ of |model|.
double bound_mean_magnitude(const TaylorModel& model);

/// Contracts `subdomain` to a superset of its points where `model` may be at most `limit`. False is
/// a proof that there is no such point.
bool contract_subdomain(Subdomain& subdomain, TaylorModel model, double limit);

}  // namespace reachflow
