#include "core/sets/constrained_image_set.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/numeric/matrix.h"
#include "core/sets/heuristics/hints.h"
#include "core/sets/image.h"
#include "core/sets/support_function.h"
#include "core/support/precondition.h"
#include "core/taylor/range.h"

namespace reachflow {

ConstrainedImageSet::ConstrainedImageSet(std::vector<TaylorModel> rows, int variable_count,
                                         std::vector<RangeConstraint> constraints)
    : rows_(std::move(rows)),
      variable_count_(variable_count),
      constraints_(std::move(constraints)) {
  REACHFLOW_EXPECTS(variable_count >= 0 && variable_count < std::ssize(rows_));
}

TaylorModel ConstrainedImageSet::evaluate_form(const LinearForm& form) const {
  if (form.size() == 1 && form.front().coefficient == Interval(1)) return rows_[form.front().axis];
  TaylorModel sum(get_basis(), 0, 0);
  for (const auto& [axis, coefficient] : form) sum.add_scaled_operand(coefficient, rows_[axis]);
  return sum;
}

TaylorModel ConstrainedImageSet::evaluate_constraint(const RangeConstraint& constraint) const {
  return constraint.formula ? std::move(enclose_image(*constraint.formula, rows_).front())
                            : evaluate_form(constraint.form);
}

Box ConstrainedImageSet::get_bounding_box() const {
  return enclose_ranges(std::span(rows_).first(get_time_axis() + 1));
}

std::optional<Subdomain> ConstrainedImageSet::intersect_constraints(
    const ConstraintSet& constraint_set) {
  if (constraint_set.is_infeasible()) return std::nullopt;
  for (RangeConstraint constraint : constraint_set.get_constraints()) {
    const auto has_same_function = [&](const RangeConstraint& other) {
      return constraint.has_same_function(other);
    };
    if (constraint.formula && std::ranges::none_of(constraints_, has_same_function)) {
      rows_.push_back(evaluate_constraint(constraint));
      constraint.formula = nullptr;
      constraint.form = make_axis_form(static_cast<int>(rows_.size()) - 1);
    }
    if (!add_constraint(constraints_, constraint)) return std::nullopt;
  }
  return contract_domain();
}

bool ConstrainedImageSet::intersect_active_constraints(const ConstraintSet& constraint_set,
                                                       bool keep_marginal) {
  if (constraint_set.get_constraints().empty()) return true;
  const Box ranges = get_bounding_box();
  std::optional<ConstraintSet> active = constraint_set.simplify_within(ranges);
  if (active && !keep_marginal) active->drop_marginal_constraints(ranges);
  return active && (active->get_constraints().empty() || intersect_constraints(*active));
}

std::optional<Subdomain> ConstrainedImageSet::contract_domain() {
  std::vector<std::pair<TaylorModel, double>> inequalities;  // Each pair means model <= limit.
  for (const RangeConstraint& constraint : constraints_) {
    TaylorModel value = evaluate_form(constraint.form);
    value.merge_generators_into_error();
    const Interval range = enclose_range(value);
    if (!range.intersects(constraint.outer)) return std::nullopt;
    if (range.get_lower() < constraint.outer.get_lower())
      inequalities.emplace_back(value.make_negation(), -constraint.outer.get_lower());
    if (range.get_upper() > constraint.outer.get_upper())
      inequalities.emplace_back(std::move(value), constraint.outer.get_upper());
  }
  Subdomain subdomain(get_basis()->get_variable_count());
  for (int iteration_count = 1;; ++iteration_count) {
    const Subdomain before = subdomain;
    for (const auto& [value, limit] : inequalities) {
      if (!contract_subdomain(subdomain, value, limit)) return std::nullopt;
    }
    if (!is_further_contraction_suggested(iteration_count, before, subdomain)) break;
  }
  for (int axis = 1; axis < subdomain.get_axis_count(); ++axis) {
    if (!is_parameter_contraction_suggested(subdomain.get_width_fraction(axis)))
      subdomain.set_interval(axis, Subdomain::get_full_interval(axis));
  }
  for (TaylorModel& row : rows_) row.restrict_domain(subdomain);
  // A constraint that holds on the whole domain excludes no point, so removing it preserves the
  // set.
  std::erase_if(constraints_, [&](const RangeConstraint& constraint) {
    return constraint.is_satisfied_by(enclose_range(evaluate_form(constraint.form)));
  });
  if (inequalities.size() > 1 && SupportFunction(*this).is_proved_empty()) return std::nullopt;
  return subdomain;
}

ConstrainedImageSet ConstrainedImageSet::restrict_to_subdomain(const Subdomain& subdomain) const {
  ConstrainedImageSet result = *this;
  for (TaylorModel& row : result.rows_) row.restrict_domain(subdomain);
  return result;
}

bool ConstrainedImageSet::is_proved_inside(const ConstraintSet& constraint_set) const {
  const auto is_satisfied = [&](const RangeConstraint& constraint) {
    return constraint.is_satisfied_by(enclose_range(evaluate_constraint(constraint)));
  };
  return !constraint_set.is_infeasible() && std::ranges::all_of(constraints_, is_satisfied) &&
         std::ranges::all_of(constraint_set.get_constraints(), is_satisfied);
}

void ConstrainedImageSet::drop_oldest_constraints() {
  const std::size_t kept_count = std::min(constraints_.size(), suggest_max_constraint_count());
  constraints_.erase(constraints_.begin(),
                     constraints_.end() - static_cast<std::ptrdiff_t>(kept_count));
}

void ConstrainedImageSet::freeze_constraints() {
  std::vector<TaylorModel> frozen;
  for (RangeConstraint& constraint : constraints_) {
    frozen.push_back(evaluate_form(constraint.form));
    constraint.form = make_axis_form(get_time_axis() + static_cast<int>(frozen.size()));
    constraint.exact = nullptr;
  }
  rows_.erase(rows_.begin() + get_time_axis() + 1, rows_.end());
  std::ranges::move(frozen, std::back_inserter(rows_));
}

ConstrainedImageSet ConstrainedImageSet::apply_map(const Tape& map) const {
  ConstrainedImageSet result = *this;
  promote_errors(result.rows_);
  std::vector<TaylorModel> values = enclose_image(map, result.rows_);
  result.drop_oldest_constraints();
  result.freeze_constraints();
  std::ranges::move(values, result.rows_.begin());
  return result;
}

ConstrainedImageSet ConstrainedImageSet::remap_parameters(std::span<const int> index_map,
                                                          int parameter_count, int degree) const {
  const auto basis = std::make_shared<const MonomialBasis>(parameter_count, degree);
  std::vector<TaylorModel> rows;
  for (const TaylorModel& row : rows_) rows.push_back(row.change_basis(basis, index_map));
  return {std::move(rows), variable_count_, constraints_};
}

ConstrainedImageSet ConstrainedImageSet::change_basis(int degree, double max_term_pairs,
                                                      int new_parameter_count) const {
  // No run is lost by dropping a parameter: its terms are added to the errors of the rows.
  std::vector<bool> is_kept = suggest_kept_parameters(rows_);
  is_kept.resize(get_basis()->get_variable_count());
  std::vector<int> index_map;
  index_map.reserve(is_kept.size());
  int kept_count = 0;
  for (const bool keeps_parameter : is_kept)
    index_map.push_back(keeps_parameter ? kept_count++ : -1);
  degree = MonomialBasis::find_max_degree(kept_count + new_parameter_count, degree, max_term_pairs);
  if (new_parameter_count == 0 && kept_count == get_basis()->get_variable_count() &&
      degree == get_basis()->get_degree())
    return *this;
  return remap_parameters(index_map, kept_count + new_parameter_count, degree);
}

void ConstrainedImageSet::promote_constraint_errors(int max_parameters, double max_term_pairs) {
  std::vector<LinearForm> forms;
  for (const RangeConstraint& constraint : constraints_) {
    if (!constraint.exact) continue;
    const TaylorModel value = evaluate_form(constraint.form);
    if (value.get_total_error() < overflow_threshold &&
        is_error_promotion_suggested(value, constraint.outer))
      forms.push_back(constraint.form);
  }
  if (forms.empty() || std::ssize(forms) >= max_parameters) return;
  while (get_basis()->get_variable_count() + std::ssize(forms) > max_parameters)
    demote_one_parameter();
  for (const LinearForm& form : forms) promote_form_errors(form, max_term_pairs);
}

void ConstrainedImageSet::promote_form_errors(const LinearForm& form, double max_term_pairs) {
  *this = change_basis(get_basis()->get_degree(), max_term_pairs, 1);
  promote_errors(rows_);
  // The new parameter is defined as b·η/|b|, so `zero` has the value 0 and any multiple of it may
  // be added to a row.
  const std::vector<double> b = evaluate_form(form).get_generators();
  TaylorModel zero(get_basis(), 0, 1);
  zero.get_row(0).back() = -inflate_bound(compute_l1_norm(b));
  zero.set_generators(b);
  const auto dot_with_b = [&](const std::vector<double>& g) {
    const auto end = b.begin() + std::min(std::ssize(b), std::ssize(g));
    return std::inner_product(b.begin(), end, g.begin(), 0.0);
  };
  for (TaylorModel& row : rows_)
    row.add_scaled_operand(-dot_with_b(row.get_generators()) / (dot_with_b(b) + underflow_bound),
                           zero);
}

void ConstrainedImageSet::demote_one_parameter() {
  REACHFLOW_EXPECTS(get_basis()->get_variable_count() > 0);
  const int demoted = std::clamp(suggest_demoted_parameter(rows_, get_time_axis()), 0,
                                 get_basis()->get_variable_count() - 1);
  const std::size_t column = count_generators(rows_);
  for (TaylorModel& row : rows_) {
    if (row.get_coefficient(0, 1 + demoted) == 0) continue;
    std::vector<double> generators = row.get_generators();
    generators.resize(column);
    generators.push_back(std::exchange(row.get_row(0)[1 + demoted], 0));
    row.set_generators(std::move(generators));
  }
  std::vector<int> index_map;
  for (int l = 0; l < get_basis()->get_variable_count(); ++l)
    index_map.push_back(l == demoted ? -1 : l < demoted ? l : l - 1);
  *this =
      remap_parameters(index_map, get_basis()->get_variable_count() - 1, get_basis()->get_degree());
}

}  // namespace reachflow
