#pragma once

#include <cmath>
#include <filesystem>
#include <string>

#include "core/numeric/interval.h"
#include "writers/file_transaction.h"
#include "writers/plot/coverage_warnings.h"
#include "writers/plot/projection.h"

namespace reachflow {

bool is_image_path(const std::filesystem::path& path);

/// Returns the `set terminal` command for a grid of `column_count` by `row_count` panels. Requires
/// `is_image_path(path)`.
std::string format_terminal_command(const std::filesystem::path& path, int column_count,
                                    int row_count);

/// gnuplot cannot plot a coordinate of larger magnitude.
inline constexpr double max_plot_coordinate = 1e300;

/// False for infinities and NaN too.
inline bool is_plottable(double coordinate) { return std::abs(coordinate) <= max_plot_coordinate; }

/// Appends `polygon` as a gnuplot data set: one vertex per line, then two blank lines.
void append_gnuplot_polygon(std::string& text, const Polygon& polygon);

// These functions return commands to append to a line, each preceded by `;`, or an empty string if
// the defaults suffice.

/// Selects enough digits for distinct tick labels on `axis`, which is 'x' or 'y' and spans `range`.
std::string format_tick_commands(char axis, const Interval& range);
std::string format_title_command(const CoverageWarnings& warnings);

/// Runs gnuplot on `script` without its initialization files, and writes the result to `image`.
/// Only file descriptors are passed, so no path appears in a script. Throws WriteError.
void run_gnuplot(const Spool& script, StagedFile& image);

}  // namespace reachflow
