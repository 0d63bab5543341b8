#pragma once

#include <optional>
#include <vector>

#include "core/hybrid/template_polytope.h"
#include "core/model/automaton.h"

namespace reachflow {

/// Encloses the union of any number of sets in one box or parallelotope. The first sets are
/// buffered and determine the template; later sets only extend its support ranges, so memory use is
/// bounded.
class SetAggregator {
 public:
  /// Each set is first mapped by `reset`, unless that is null. Both arguments must outlive this
  /// object.
  SetAggregator(const AggregationSettings& aggregation, const Tape* reset)
      : aggregation_(&aggregation), reset_(reset) {}

  void add_set(ConstrainedImageSet set);

  /// Contains every set passed to `add_set`, which must have been called at least once.
  const TemplatePolytope& compute_polytope();

 private:
  const AggregationSettings* aggregation_;
  const Tape* reset_;
  std::vector<ConstrainedImageSet> pending_sets_;
  std::optional<TemplatePolytope> polytope_;
};

}  // namespace reachflow
