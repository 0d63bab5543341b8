#pragma once

#include <optional>

#include "parser/source.h"

namespace reachflow::spaceex {

/// The values of a `.cfg` file that affect the meaning, without their quotes. An empty value counts
/// as absent.
struct Configuration {
  std::optional<SourceRange> system;
  std::optional<SourceRange> initially;
  std::optional<SourceRange> forbidden;
  std::optional<SourceRange> scenario;
  std::optional<SourceRange> time_horizon;
  std::optional<SourceRange> global_time_horizon;
  std::optional<SourceRange> iter_max;
  std::optional<SourceRange> output_variables;

  /// `phaver` is SpaceEx's default.
  std::string_view get_scenario() const { return scenario ? scenario->get_text() : "phaver"; }
};

/// Throws InputError, also for a key that SpaceEx does not have.
Configuration read_configuration(const Source& file);

}  // namespace reachflow::spaceex
