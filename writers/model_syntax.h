// Formats parts of a model in the syntax of the model language.
#pragma once

#include <string>

#include "core/model/model.h"

namespace reachflow {

/// Returns `names`, followed by the primed form of each name.
std::vector<std::string> append_primed_names(std::vector<std::string> names);
/// Formats `locations`, pairs of component index and location index, as `init` and `unsafe` blocks
/// name them. Returns an empty string if `system` has no modes.
std::string format_locations(const System& system,
                             std::span<const std::pair<std::size_t, std::size_t>> locations);
std::string format_mode(const System& system, ModeId mode);

/// Returns one comparison per bound of `constraint`, or one equation, with exact numbers.
std::vector<std::string> format_comparisons(const Constraint& constraint,
                                            std::span<const std::string> names);
/// Returns one comparison per line, with exact numbers. A hidden variable is replaced by its range.
std::string format_constraints(const System& system, const Conjunction& constraints);

/// Returns the `unsafe` blocks of `modes`, if any, each followed by a blank line.
std::string format_unsafe_blocks(const Model& model, std::span<const ModeId> modes);

/// Returns `init at time T`, followed by the `exact` and `cut` flags of a saved set.
std::string format_init_heading(const RestartMetadata& start, bool is_exact);
/// Returns `[lo, hi]`, with exact numbers.
std::string format_rational_range(const RationalRange& range);
/// Returns `k in [lo, hi]` for the hidden variable with index `variable`.
std::string format_parameter_range(const System& system, int variable);

/// Returns the plot setting, such as `gnuplot octagon x , y`.
std::string format_plot_setting(const System& system, const PlotSettings& plot);

/// Returns the output name, converted to a valid identifier of the model language.
std::string format_output_name(const OutputSettings& output);

}  // namespace reachflow
