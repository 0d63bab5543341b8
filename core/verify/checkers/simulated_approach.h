// Estimates from simulation that explain an UNKNOWN verdict. They prove nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace reachflow {

/// The length at which messages truncate the function of a constraint.
inline constexpr std::size_t max_function_text_length = 60;

/// A source of nondeterminism, and its effect on the distance of a run from the unsafe set.
struct UncertaintySource {
  enum class Kind : std::uint8_t { Parameter, InitialValue, Input, ResetValue, JumpTime };

  Kind kind = Kind::Parameter;
  /// The variable that has the initial range, or whose derivative or reset has the range. For
  /// `JumpTime`, the mode that the jump leaves.
  std::string name;
  double effect = 0;  ///< Over its whole range, to first order.
};

/// The state at which the simulated runs came closest to the unsafe set.
struct SimulatedApproach {
  enum class Proximity : std::uint8_t { Inside, Marginal, Outside };

  Proximity proximity = Proximity::Outside;
  /// The violation of the constraint on `function`, in its units as written. Negative inside.
  double distance = 0;
  double time = 0;
  std::string mode;
  std::string function;  ///< Empty if the unsafe region has no constraint.
  double function_value = 0;
  std::optional<UncertaintySource> dominant_source;
};

}  // namespace reachflow
