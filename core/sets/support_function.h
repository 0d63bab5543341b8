#pragma once

#include <optional>
#include <span>

#include "core/sets/constrained_image_set.h"
#include "core/sets/heuristics/hints.h"

namespace reachflow {

/// Bounds linear forms over a constrained image set, using its constraints.
///
/// By weak duality, form <= (form - Σ y·function) + Σ sup y·bounds on the set, for any multipliers
/// y of the constraints. A linear program estimates y, and the bound is the validated range of the
/// polynomial in parentheses.
class SupportFunction {
 public:
  /// `set` must outlive this object and must not change.
  explicit SupportFunction(const ConstrainedImageSet& set) : set_(&set) {}

  /// Returns an interval that contains {form(x) : x in the set}, with up to `max_bisections`
  /// bisections per endpoint. An endpoint that is already within `target` is not refined.
  Interval enclose_linear_form(const LinearForm& form, int max_bisections = 0,
                               const std::optional<Interval>& target = {});

  /// True if multipliers were found that prove the constraints contradictory.
  bool is_proved_empty();

 private:
  LinearRelaxation& get_relaxation();
  /// Returns an upper bound on `form` over the set, for any `multipliers`.
  double compute_dual_bound(LinearForm form, std::span<const double> multipliers,
                            int max_bisections) const;

  const ConstrainedImageSet* set_;
  std::optional<LinearRelaxation> relaxation_;
};

}  // namespace reachflow
