#include "core/counterexample/validated_state.h"

#include <algorithm>
#include <utility>

#include "core/sets/image.h"

namespace reachflow {

ValidatedState::ValidatedState(std::span<const Expression> values) : exact(values.size() + 1) {
  const auto basis = std::make_shared<const MonomialBasis>(0, 1);
  const Tape tape = compile_tape(values, 0);
  const TapeEnclosure ranges(tape, {});
  for (std::size_t i = 0; i < values.size(); ++i) {
    rows.push_back(TaylorModel::make_constant(basis, ranges.get_output(i)));
    if (values[i].is_number()) exact[i] = values[i].get_value().lo;
  }
  rows.emplace_back(basis, 0, 0);
  exact.back() = 0;
  clock_offsets.assign(exact.begin(), exact.end() - 1);
}

void ValidatedState::synchronize_clocks() {
  for (std::size_t i = 0; i < clock_offsets.size() && !exact.back(); ++i) {
    if (exact[i] && clock_offsets[i])
      set_exact_value(rows.size() - 1, *exact[i] - *clock_offsets[i]);
  }
  for (std::size_t i = 0; i < clock_offsets.size() && exact.back(); ++i) {
    if (!exact[i] && clock_offsets[i]) set_exact_value(i, *exact.back() + *clock_offsets[i]);
  }
}

void ValidatedState::set_exact_value(std::size_t row, const Rational& value) {
  rows[row] = TaylorModel::make_constant(rows[row].get_basis(), enclose_rational(value));
  // Rationals can grow without bound, for example under a sampled-data controller. Large ones are
  // dropped.
  constexpr std::size_t max_limb_count = 16;
  exact[row] = mpz_size(value.get_den_mpz_t()) + mpz_size(value.get_num_mpz_t()) <= max_limb_count
                   ? std::optional(value)
                   : std::nullopt;
}

std::optional<Rational> ValidatedState::get_exact_value(const Expression& expression) const {
  const Expression value = expression.replace_leaves([&](const Expression& leaf) {
    return leaf.get_kind() == Expression::NodeKind::Variable && exact[leaf.get_index()]
               ? Expression::make_constant(*exact[leaf.get_index()])
               : leaf;
  });
  return value.is_number() ? std::optional(value.get_value().lo) : std::nullopt;
}

std::optional<Rational> ValidatedState::get_exact_value(
    const RangeConstraint& range_constraint) const {
  for (const RangeConstraint& known : exact_functions) {
    if (known.has_same_function(range_constraint)) return known.exact->constraint.lower;
  }
  return range_constraint.exact ? get_exact_value(range_constraint.exact->constraint.value)
                                : std::nullopt;
}

bool ValidatedState::is_constraint_satisfied(const Constraint& constraint) const {
  const ConstraintSet constraint_set({constraint}, static_cast<int>(rows.size()));
  const RangeConstraint& range_constraint = constraint_set.get_constraints().front();
  const std::optional<Rational> value = get_exact_value(range_constraint);
  if (!value)
    return ConstrainedImageSet(rows, get_variable_count()).is_proved_inside(constraint_set);
  const auto& [function, lower, upper, strict] = range_constraint.exact->constraint;
  return (!lower || (strict ? *value > *lower : *value >= *lower)) &&
         (!upper || (strict ? *value < *upper : *value <= *upper));
}

bool ValidatedState::is_constraint_satisfied(const Conjunction& constraints) const {
  return std::ranges::all_of(constraints, [&](const Constraint& constraint) {
    return is_constraint_satisfied(constraint);
  });
}

void ValidatedState::apply_reset(std::span<const Expression> values) {
  std::vector<std::optional<Rational>> known;
  for (const Expression& value : values) known.push_back(get_exact_value(value));
  promote_errors(rows);
  std::ranges::move(enclose_image(compile_tape(values, get_variable_count()), rows), rows.begin());
  for (std::size_t i = 0; i < known.size(); ++i) {
    exact[i].reset();
    if (known[i]) set_exact_value(i, *known[i]);
    if (exact[i] && exact.back()) {
      clock_offsets[i] = *exact[i] - *exact.back();
    } else if (!values[i].is_variable(static_cast<int>(i))) {
      clock_offsets[i].reset();
    }
  }
  std::erase_if(exact_functions, [&](const RangeConstraint& range_constraint) {
    return range_constraint.exact->constraint.value.has_subexpression([&](const Expression& part) {
      return part.get_kind() == Expression::NodeKind::Variable &&
             !values[part.get_index()].is_variable(part.get_index());
    });
  });
}

}  // namespace reachflow
