#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/network.h"

namespace reachflow {

enum class SystemKind : std::uint8_t {
  Continuous,
  Hybrid,
  /// A map, encoded as one mode with a self-loop whose last variable is a clock. The state after k
  /// steps holds from time k - 1/2 to k + 1/2.
  Discrete,
};

/// Returns the keyword that declares `kind` in a model file.
std::string_view get_keyword(SystemKind kind);

/// What a system inherits when its initial sets were saved by an earlier analysis.
struct RestartMetadata {
  Rational elapsed_time;  ///< The time elapsed before time 0 of this system.
  bool is_cut_by_jump_bound = false;
};

/// A dynamical system: its variables, dynamics and initial sets.
struct System {
  SystemKind kind = SystemKind::Continuous;

  /// The `declared_count` declared states, followed by the hidden variables: unknown constants and
  /// clocks.
  std::vector<std::string> variables;
  int declared_count = 0;
  /// For each hidden variable, a range that contains all its values up to the horizon.
  std::vector<RationalRange> hidden_ranges;
  /// The index of the hidden variable for `t` in time-varying linear dynamics.
  std::optional<int> ltv_clock;
  /// The index of the hidden variable that enforces `RunBounds::local_horizon`. Absent if
  /// `RunBounds::horizon` already implies that bound.
  std::optional<int> dwell_clock;
  std::optional<RestartMetadata> saved_start;

  // `Model::set_network` sets the following three together.
  /// For code that depends on the components: transforms, static analyses and printers.
  std::shared_ptr<const Network> network;
  std::shared_ptr<const Automaton> automaton;  ///< The product of `network`, for the engines.
  /// True if the system has constraints on primed variables or an unbounded initial set. Only the
  /// polyhedral engine supports these.
  bool is_relational = false;

  bool is_hybrid() const { return kind == SystemKind::Hybrid; }
  bool is_discrete() const { return kind == SystemKind::Discrete; }
  /// Returns true for a hybrid system, and for a map, which is encoded as one.
  bool has_modes() const { return kind != SystemKind::Continuous; }

  int get_dimension() const { return static_cast<int>(variables.size()); }
  /// Sets and plots treat the elapsed time as an additional coordinate with this index.
  int get_time_axis() const { return get_dimension(); }
  std::string get_axis_name(int axis) const {
    return axis == get_time_axis() ? "t" : variables[axis];
  }

  /// Returns the indices of the hidden variables that are unknown constants rather than clocks.
  std::vector<int> get_parameters() const;
  /// Returns the name under which a saved set stores the time already spent in its mode.
  std::string get_local_time_name() const;
};

}  // namespace reachflow
