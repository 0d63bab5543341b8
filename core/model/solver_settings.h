#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/model/accuracy_settings.h"
#include "core/model/system.h"

namespace reachflow {

/// Settings that affect only tightness and speed. Any value can be combined with any `System`.
struct SolverSettings {
  AccuracySettings default_accuracy = {};
  /// The settings of the locations that have their own, indexed by `Location::accuracy_index`.
  std::vector<AccuracySettings> location_accuracies = {};

  /// Applies `AccuracySettings::make_automatic_settings` to all locations.
  SolverSettings make_automatic_settings() const {
    SolverSettings automatic{.default_accuracy = default_accuracy.make_automatic_settings()};
    for (const AccuracySettings& accuracy : location_accuracies)
      automatic.location_accuracies.push_back(accuracy.make_automatic_settings());
    return automatic;
  }

  /// Returns `default_accuracy` if `index` is absent or beyond `location_accuracies`.
  const AccuracySettings& get_accuracy(std::optional<std::size_t> index) const {
    return index && *index < location_accuracies.size() ? location_accuracies[*index]
                                                        : default_accuracy;
  }
  /// Returns the settings for mode `id` of `system`.
  const AccuracySettings& get_accuracy(const System& system, ModeId id) const {
    return location_accuracies.empty() ? default_accuracy
                                       : get_accuracy(system.network->find_accuracy_index(id));
  }
};

}  // namespace reachflow
