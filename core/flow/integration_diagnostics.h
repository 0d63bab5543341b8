#pragma once

namespace reachflow {

/// How an integration deviated from its settings, and what limited its accuracy. It affects only
/// notes and the choice of the next refinement level.
struct IntegrationDiagnostics {
  bool used_shorter_steps = false;
  bool used_higher_order = false;
  bool used_lower_order = false;
  bool was_split = false;
  /// Whether the error bound became the largest part of a set without inputs; and if so, whether
  /// rounding caused most of it.
  bool is_error_dominated = false;
  bool is_limited_by_rounding = false;
  /// Whether truncation errors became a large part of a wide set.
  bool is_truncation_dominated = false;
  int lowered_degree = 0;  ///< The degree used, if below the requested one.

  void merge_diagnostics(const IntegrationDiagnostics& other) {
    used_shorter_steps = used_shorter_steps || other.used_shorter_steps;
    used_higher_order = used_higher_order || other.used_higher_order;
    used_lower_order = used_lower_order || other.used_lower_order;
    was_split = was_split || other.was_split;
    is_error_dominated = is_error_dominated || other.is_error_dominated;
    is_limited_by_rounding = is_limited_by_rounding || other.is_limited_by_rounding;
    is_truncation_dominated = is_truncation_dominated || other.is_truncation_dominated;
    if (lowered_degree == 0) lowered_degree = other.lowered_degree;
  }
};

}  // namespace reachflow
