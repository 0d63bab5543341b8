#pragma once

#include <optional>
#include <vector>

namespace reachflow {

/// The integration settings of one mode. An absent setting is chosen automatically. No value can
/// make a result unsound.
struct AccuracySettings {
  /// The step size is fixed if `min_step == max_step`.
  struct StepRange {
    double min_step = 0;
    double max_step = 0;
  };
  /// Taylor model orders, indexed by variable. They are fixed if `min_orders == max_orders`.
  struct OrderRange {
    std::vector<int> min_orders;
    std::vector<int> max_orders;
    bool is_per_variable = false;  ///< True if the model text gives an order for each variable.
  };

  static constexpr double default_cutoff = 1e-12;
  static constexpr double default_remainder_estimate = 1e-4;

  std::optional<StepRange> steps;
  std::optional<OrderRange> orders;
  std::optional<std::vector<double>> remainder_estimate;  ///< Indexed by variable.
  std::optional<double> cutoff;
  std::optional<bool> qr_precondition;
  std::optional<int> precision;  ///< In bits.

  /// Returns settings that are all automatic, except that `precision` is still the limit.
  AccuracySettings make_automatic_settings() const {
    AccuracySettings automatic;
    automatic.precision = precision;
    return automatic;
  }
};

}  // namespace reachflow
