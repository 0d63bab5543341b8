#include "core/model/system.h"

#include <algorithm>
#include <utility>

namespace reachflow {

std::string_view get_keyword(SystemKind kind) {
  switch (kind) {
    case SystemKind::Continuous: return "continuous";
    case SystemKind::Hybrid: return "hybrid";
    case SystemKind::Discrete: return "discrete";
  }
  std::unreachable();
}

std::vector<int> System::get_parameters() const {
  std::vector<int> parameters;
  for (int i = declared_count; i < get_dimension() - (is_discrete() ? 1 : 0); ++i) {
    if (i != ltv_clock && i != dwell_clock) parameters.push_back(i);
  }
  return parameters;
}

std::string System::get_local_time_name() const {
  std::string name = "local_time";
  while (std::ranges::contains(variables, name)) name += '_';
  return name;
}

}  // namespace reachflow
