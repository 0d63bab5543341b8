// Operations on polytopes that share one list of facet normals.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/regrid/coordinates.h"
#include "core/sets/constraint_set.h"

namespace reachflow::regrid {

/// Contracts `box` to a superset of its points that satisfy `constraints`. False proves that there
/// is none.
bool contract_timed_box(TimedBox& box, const ConstraintSet& constraints);

/// Returns the midpoints of the coefficients of `form`, without that of the time.
Vector get_form_normal(const LinearForm& form);

/// Row 2k + 1 is the negation of row 2k, and row 2j is the unit vector of axis j < `dimension`.
/// Linear programs here are far smaller than the setup of a `LinearProgram`, so they have their own
/// solver, which only proposes multipliers.
class PolytopeTemplate {
 public:
  /// The template includes the `constraint_normals`. `tile_size` scales the other normals.
  PolytopeTemplate(int dimension, const Vector& tile_size,
                   std::span<const Vector> constraint_normals);

  /// Changes the scales of the rows, which only heuristics use, and keeps the normals.
  void set_tile_size(const Vector& tile_size);

  int get_dimension() const { return dimension_; }
  std::span<const Vector> get_normals() const { return normals_; }
  /// The approximate change in the offset of `row` across one tile.
  double get_row_scale(std::size_t row) const { return 1 / row_weights_[row]; }

  /// Contains the states of `box`.
  Polytope make_polytope(const TimedBox& box) const;
  /// Contains `polytope` at `time`. nullopt proves that `polytope` is empty.
  std::optional<TimedBox> get_bounding_box(const Polytope& polytope, const Interval& time) const;

  /// Returns an upper bound on `direction`·x over `polytope`; -∞ proves that it is empty. The bound
  /// need not be tight if it is below `cutoff`.
  double bound_support(const Polytope& polytope, const Vector& direction,
                       double cutoff = -infinity) const;

  /// Contains x + s·v for all x in `polytope`, s in `duration` and v in `velocity`. Requires
  /// `duration` >= 0.
  Polytope translate_polytope(Polytope polytope, const Interval& duration,
                              const CenteredBox& velocity) const;

  /// Contains the states of `polytope` that satisfy `constraints` at some time in `time`. nullopt
  /// proves that there is none.
  std::optional<Polytope> intersect_constraints(Polytope polytope, const Interval& time,
                                                const ConstraintSet& constraints) const;

  /// Returns the same set, with the offsets of its first `row_count` rows lowered to their support
  /// values. nullopt proves that it is empty.
  std::optional<Polytope> tighten_rows(Polytope polytope, std::size_t row_count) const;

 private:
  void add_normal_pair(const Vector& normal);
  /// Lowers the offsets of the rows that are parallel to `constraint`, which must be affine. `box`
  /// contains the points of `polytope` that satisfy it.
  void cut_parallel_rows(Polytope& polytope, const TimedBox& box,
                         const RangeConstraint& constraint) const;

  int dimension_;
  std::vector<Vector> normals_;
  std::vector<double> row_weights_;
};

}  // namespace reachflow::regrid
