#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/numeric/linear_constraint.h"

namespace reachflow {

/// The closure of a polyhedron is the convex hull of `vertices` plus the conic hull of `rays`. Each
/// box encloses one vertex or ray.
struct VRepresentation {
  std::vector<Box> vertices;
  std::vector<Box> rays;

  /// Returns a box of doubles that contains the polyhedron, tight up to rounding.
  Box get_bounding_box() const;
};

/// A convex polyhedron in exact arithmetic, whose constraints may be strict. Operations are exact
/// unless stated otherwise. Any thread may use a polyhedron; a global lock serializes the
/// operations.
class Polyhedron {
 public:
  /// With no `constraints`, the entire space.
  explicit Polyhedron(int dimension, std::span<const LinearConstraint> constraints = {});
  Polyhedron(const Polyhedron& other);
  Polyhedron(Polyhedron&& other) noexcept;
  Polyhedron& operator=(Polyhedron other) noexcept;
  ~Polyhedron();

  int get_dimension() const;
  bool is_empty() const;
  bool contains(const Polyhedron& other) const;
  /// Returns a minimal system of constraints with integer coefficients.
  std::vector<LinearConstraint> get_constraints() const;
  /// Returns the supremum of `terms`, or nullopt if unbounded. The polyhedron must not be empty.
  std::optional<Rational> compute_supremum(const LinearExpression& terms) const;
  /// The polyhedron must not be empty.
  VRepresentation get_generators() const;
  Box get_bounding_box() const { return get_generators().get_bounding_box(); }

  void intersect_set_with(const Polyhedron& other);
  void intersect_set_with(const LinearConstraint& constraint);
  /// Replaces the polyhedron by its polyhedral hull with `other`.
  void extend_hull(const Polyhedron& other);
  /// Replaces the polyhedron by its topological closure.
  void apply_closure();

  /// Adds t·r for every t >= 0 and r in `rates`, and their limits if `rates` is open or unbounded.
  void apply_time_elapse(const Polyhedron& rates);
  /// x[axis] := terms + c, for any c in `offset`.
  void assign_variable(int axis, const LinearExpression& terms, const RationalRange& offset);
  /// Removes all constraints on x[axis].
  void unconstrain_variable(int axis);
  /// Adds the ray along which x[axis] increases.
  void remove_upper_bound(int axis);
  /// Appends `count` unconstrained dimensions.
  void add_dimensions(int count);
  /// Projects out the first `count` dimensions.
  void remove_leading_dimensions(int count);

 private:
  struct Representation;
  std::unique_ptr<Representation> representation_;
};

/// For its lifetime, polyhedron operations on the calling thread throw TimeoutError once
/// `has_expired`, or that of an enclosing ScopedTimeout, returns true. The values of the polyhedra
/// that were being modified are then unspecified.
class ScopedTimeout {
 public:
  struct TimeoutError : std::exception {};

  explicit ScopedTimeout(std::function<bool(double work)> has_expired);
  ScopedTimeout(const ScopedTimeout&) = delete;
  ScopedTimeout& operator=(const ScopedTimeout&) = delete;
  ~ScopedTimeout();

  /// Deterministic work of the polyhedron operations since construction, in nominal microseconds.
  double get_work() const;
  void check_timeout() const;

 private:
  std::function<bool(double work)> has_expired_;
  double start_work_;
  const ScopedTimeout* outer_;
};

}  // namespace reachflow
