#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/sets/constrained_image_set.h"

namespace reachflow {

/// Returns boxes whose union contains `states`. They are bisected until their widths are at most
/// `cover_widths`, or to a depth of `depth`.
std::vector<Box> compute_box_cover(const ConstrainedImageSet& states,
                                   std::span<const double> cover_widths, int depth);

/// Returns the axis i that maximizes the width of `box[i]` divided by `units[i]`.
std::size_t find_widest_axis(const Box& box, std::span<const double> units);

/// Splits `box` at the midpoint of `axis`.
std::array<Box, 2> bisect_box(const Box& box, std::size_t axis);

}  // namespace reachflow
