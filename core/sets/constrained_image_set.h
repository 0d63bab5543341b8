#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/sets/constraint_set.h"
#include "core/taylor/taylor_model.h"

namespace reachflow {

/// What is proved about the existence of runs in an enclosure. A counterexample can be derived from
/// an enclosure only under such a guarantee.
enum class WitnessGuarantee : std::uint8_t {
  None,        ///< The set may contain no run.
  SomeRun,     ///< At every τ, the set contains a run.
  EveryPoint,  ///< Every (τ, ξ) that satisfies the constraints has a run.
};

/// A set of states: the image of a constrained domain under Taylor models in common (τ, ξ, η).
///
/// The rows are the state variables, then the elapsed time, then auxiliary quantities that occur in
/// constraints. For every run in the set there are τ, ξ and η at which each row encloses its true
/// value, and the true values satisfy the constraints.
class ConstrainedImageSet {
 public:
  ConstrainedImageSet(std::vector<TaylorModel> rows, int variable_count,
                      std::vector<RangeConstraint> constraints = {});

  const BasisPtr& get_basis() const { return rows_.front().get_basis(); }
  int get_variable_count() const { return variable_count_; }
  int get_time_axis() const { return variable_count_; }
  const std::vector<TaylorModel>& get_rows() const { return rows_; }
  /// All constraints are linear in the rows.
  const std::vector<RangeConstraint>& get_constraints() const { return constraints_; }

  /// Returns the Taylor model of `form` on the rows, ignoring the constraints.
  TaylorModel evaluate_form(const LinearForm& form) const;
  /// Returns the Taylor model of the function of `constraint`, ignoring the set's constraints.
  TaylorModel evaluate_constraint(const RangeConstraint& constraint) const;
  /// Encloses the state variables and the elapsed time, ignoring the constraints.
  Box get_bounding_box() const;

  /// Intersects the set with `constraint_set`: adds its constraints and contracts the domain.
  /// Returns the subdomain of the old domain that was rescaled to the new one; nullopt proves that
  /// the intersection is empty.
  std::optional<Subdomain> intersect_constraints(const ConstraintSet& constraint_set);
  /// Like `intersect_constraints`, but skips the constraints that hold on the bounding box and,
  /// unless `keep_marginal`, those that it violates only at rounding level. False proves that the
  /// intersection is empty.
  bool intersect_active_constraints(const ConstraintSet& constraint_set,
                                    bool keep_marginal = false);
  ConstrainedImageSet restrict_to_subdomain(const Subdomain& subdomain) const;

  /// True if every point of the domain is proved to satisfy the set's constraints and
  /// `constraint_set`.
  bool is_proved_inside(const ConstraintSet& constraint_set) const;

  /// Copies the function of each constraint to an auxiliary row, so that the constraint selects the
  /// same runs after the state variables change.
  void freeze_constraints();
  /// Drops all but the newest constraints, since each slows every later step. This enlarges the
  /// set, so the caller must use it with WitnessGuarantee::None.
  void drop_oldest_constraints();
  /// Encloses the same runs after the state variables are replaced by the outputs of `map`.
  ConstrainedImageSet apply_map(const Tape& map) const;

  /// Encloses the set over a basis of at most `degree`, in which a product costs at most
  /// `max_term_pairs`. Parameters with negligible effect are removed, and `new_parameter_count`
  /// unused parameters are appended.
  ConstrainedImageSet change_basis(int degree, double max_term_pairs,
                                   int new_parameter_count = 0) const;
  /// A frozen constraint loses its correlation with the generators. So where generators are a
  /// significant part of a constraint that is not yet frozen, they are converted to a new
  /// parameter. Other parameters are demoted to stay within `max_parameters`.
  void promote_constraint_errors(int max_parameters, double max_term_pairs);
  /// Converts the parameter with the least estimated loss of accuracy to a generator.
  void demote_one_parameter();

 private:
  ConstrainedImageSet remap_parameters(std::span<const int> index_map, int parameter_count,
                                       int degree) const;
  void promote_form_errors(const LinearForm& form, double max_term_pairs);
  std::optional<Subdomain> contract_domain();

  std::vector<TaylorModel> rows_;
  int variable_count_;
  std::vector<RangeConstraint> constraints_;
};

}  // namespace reachflow
