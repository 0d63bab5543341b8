// An inductive proof of safety for unbounded time. docs/unbounded.md gives the soundness argument.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/model/automaton.h"
#include "core/numeric/interval.h"
#include "core/numeric/linear_constraint.h"

namespace reachflow {

enum class ProofMethod : std::uint8_t { Flowpipe, Paving, Constraints, Polyhedra };
inline constexpr std::array<std::string_view, 4> method_names{"flowpipe", "paving", "constraints",
                                                              "polyhedra"};

inline std::string_view get_method_name(ProofMethod method) {
  return method_names.at(static_cast<std::size_t>(method));
}

/// The symbol of each kind of linear constraint in a certificate file.
inline constexpr std::array<std::string_view, 3> relation_symbols{"<=", "<", "="};

/// A set of states of one mode.
struct StateCell {
  ModeId mode{};
  Box box;
  /// Only for ProofMethod::Polyhedra, whose `box` may be unbounded. The axes are those of
  /// StateSpaceLayout.
  std::vector<LinearConstraint> constraints = {};
};

/// How accurately post images are computed. Any values are sound, and none changes what a
/// certificate claims. ProofMethod::Polyhedra uses only `refinement_level` and `directions`.
struct AccuracyHints {
  double max_step_size = 1;  ///< Of the integrator.
  int refinement_level = 0;
  std::vector<double> cover_widths = {};  ///< By variable: the target width of a successor box.
  int extra_depth = 0;  ///< Added to each limit on the bisection depth. Not saved.
  std::vector<std::vector<double>> directions = {};  ///< For TemplateDirections.
};

/// The parameters of the post operator, which maps a set of states to the states at the next cut
/// point of each run. The first three fields define the cut points.
struct PostOperatorSettings {
  ProofMethod method = ProofMethod::Flowpipe;
  double duration = 1;  ///< For Flowpipe and Paving: the time between cut points. Positive.
  /// For Constraints, by variable: the distance from a cell to the next cut point. Positive.
  std::vector<double> domain_radii = {};
  AccuracyHints hints = {};
};

/// Each run reaches a cell at its first cut point and at every later one, and avoids the unsafe set
/// in between.
struct Certificate {
  static constexpr int format_version = 1;

  PostOperatorSettings settings;
  std::vector<StateCell> cells;
};

}  // namespace reachflow
