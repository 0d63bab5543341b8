#include "core/invariant/tile_splitting.h"

#include <algorithm>
#include <cmath>

#include "core/certificate/box_cover.h"

namespace reachflow {
namespace {

/// Rounds `side` outward to a power-of-two grid, so that bisection yields endpoints with few
/// significant bits.
Interval round_to_dyadic_grid(const Interval& side) {
  const double size = std::max({side.get_width(), side.get_magnitude() * 0x1p-16, 1e-30});
  const double unit = std::exp2(std::floor(std::log2(size / 8)));
  return {std::floor(side.get_lower() / unit) * unit, std::ceil(side.get_upper() / unit) * unit};
}

/// Returns the sum over all variables of the width of the derivative on `box`, divided by the
/// variable's extent.
double sum_derivative_widths(const Tape& flow, const Box& box, std::span<const double> extents) {
  const TapeEnclosure rates(flow, box);
  double width_sum = 0;
  for (std::size_t i = 0; i < extents.size(); ++i)
    width_sum += std::min(rates.get_output(i).get_width() / extents[i], 1e100);
  return width_sum;
}

}  // namespace

Paving make_hybridization_paving(PolyhedralAutomaton& automaton,
                                 const LazyValue<ScaleEstimate>& scale_estimate) {
  Paving paving([&](ModeId mode) {
    Box bounds(automaton.get_layout().variable_count);
    for (const int axis : automaton.get_mode(mode).axes)
      bounds[axis] = round_to_dyadic_grid(scale_estimate->get_mode_bounds(mode)[axis]);
    return bounds;
  });
  paving.set_target_widths(std::vector(automaton.get_layout().variable_count, infinity));
  return paving;
}

bool split_tile_by_derivative_width(PolyhedralAutomaton& automaton,
                                    const ScaleEstimate& scale_estimate, Paving& paving,
                                    Paving::TileId tile) {
  const auto [mode, box, constraints] = paving.get_tile(tile);
  const int variable_count = automaton.get_layout().variable_count;
  const Tape flow = compile_tape(automaton.get_system().automaton->get_mode(mode).derivatives,
                                 2 * variable_count);
  std::optional<std::size_t> best_axis;
  double min_width_sum = infinity;
  for (const int axis : automaton.get_mode(mode).axes) {
    // This term breaks ties in favor of the longer side.
    double width_sum =
        -1e-3 * box[axis].get_width() / scale_estimate.extents[axis] / scale_estimate.time_scale;
    for (Box& half : bisect_box(box, axis)) {
      half.resize(2 * variable_count);
      width_sum += sum_derivative_widths(flow, half, scale_estimate.extents);
    }
    if (width_sum < min_width_sum && box[axis].get_width() > 1e-6 * scale_estimate.extents[axis])
      std::tie(best_axis, min_width_sum) = std::pair(axis, width_sum);
  }
  return best_axis && paving.bisect_tile(tile, *best_axis);
}

}  // namespace reachflow
