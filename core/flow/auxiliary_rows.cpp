#include "core/flow/auxiliary_rows.h"

#include <algorithm>
#include <utility>

#include "core/sets/image.h"
#include "core/taylor/range.h"

namespace reachflow {

AuxiliaryRows::AuxiliaryRows(const ConstrainedImageSet& start, int state_count)
    : variable_count_(start.get_variable_count()),
      has_time_row_(state_count == start.get_time_axis()),
      rows_(start.get_rows().begin() + state_count, start.get_rows().end()),
      constraints_(start.get_constraints()),
      entry_time_(enclose_range(start.get_rows()[start.get_time_axis()])) {
  // Steps renumber the generators, so these rows cannot share them.
  for (TaylorModel& row : rows_) row.merge_generators_into_error();
}

bool AuxiliaryRows::has_parameter_dependency(int parameter) const {
  return std::ranges::any_of(rows_, [&](const TaylorModel& row) {
    return row.compute_sensitivities()[1 + parameter] != 0;
  });
}

void AuxiliaryRows::restrict_domain(const Subdomain& subdomain) {
  for (TaylorModel& row : rows_) row.restrict_domain(subdomain);
}

ConstrainedImageSet AuxiliaryRows::complete_set(std::vector<TaylorModel> rows, double time,
                                                double duration) const {
  rows.insert(rows.end(), rows_.begin(), rows_.end());
  if (has_time_row_) add_local_time(rows[variable_count_], time, duration);
  return {std::move(rows), variable_count_, constraints_};
}

}  // namespace reachflow
