#pragma once

#include <span>
#include <vector>

#include "core/numeric/matrix.h"
#include "core/sets/support_function.h"

namespace reachflow {

/// The intersection of a box, over the variables and the elapsed time, with pairs of parallel
/// half-spaces.
class TemplatePolytope {
 public:
  /// Constructs an empty box.
  TemplatePolytope() = default;
  /// Constructs the empty set. Each row of `normals` is the normal of one pair of facets, with
  /// components along `axes`. Requires `is_valid_template(axes, normals)`.
  TemplatePolytope(std::vector<int> axes, Matrix normals);

  /// True if `axes` is nonnegative and strictly increasing, and `normals` is a finite square matrix
  /// of that size. It need not be invertible.
  static bool is_valid_template(std::span<const int> axes, const Matrix& normals);

  /// Extends the polytope to contain the set of `support_function`. `box` must contain that set.
  void extend_hull(SupportFunction& support_function, const Box& box);
  /// Moves each facet outward by `fraction` of the width in its direction, plus `margins` along the
  /// axes, and intersects the box with `limits`.
  void inflate_facets(double fraction, const Box& margins, const Box& limits);

  const Box& get_box() const { return box_; }
  /// True only if the polytope contains the set of `support_function`. `box` must contain that set.
  bool contains(SupportFunction& support_function, const Box& box) const;

  /// Contains the polytope. The result is affine, with one parameter per pair of facets.
  ConstrainedImageSet enclose_as_image_set() const;

 private:
  LinearForm get_normal(std::size_t facet) const;
  /// Sets the `rows` of `axes_` to an enclosure of the parallelotope. Returns false if the normals
  /// cannot be inverted.
  bool parameterize_parallelotope(std::vector<TaylorModel>& rows) const;

  std::vector<int> axes_;
  Matrix normals_;
  Box box_;
  Box support_ranges_;
};

/// Contains the variables and the elapsed time of `set`, taking its constraints into account. If
/// `sufficient_box` is not empty, only the bounds outside it are refined.
Box enclose_set_in_tight_box(const ConstrainedImageSet& set, SupportFunction& support_function,
                             const Box& sufficient_box = {});

}  // namespace reachflow
