#include "core/hybrid/initial_set.h"

#include <algorithm>
#include <utility>

#include "core/hybrid/heuristics/hints.h"
#include "core/sets/image.h"

namespace reachflow {

std::optional<ConstrainedImageSet> enclose_initial_set(const System& system,
                                                       const SolverSettings& solver,
                                                       const InitialSet& set,
                                                       RefinementLevel refinement) {
  const auto coordinate_count = static_cast<int>(set.domain.size());
  const Tape map = compile_tape(set.image, coordinate_count);
  const ConstraintSet constraints(set.constraints, system.get_dimension());
  const auto parameter_count = static_cast<int>(std::ranges::count_if(
      set.domain, [](const RationalRange& side) { return !side.is_point(); }));
  const auto [degree, max_term_pairs] =
      suggest_nonlinear_basis(solver.get_accuracy(system, set.mode), refinement);
  const bool is_affine = map.is_affine() && constraints.is_affine();
  const auto basis = std::make_shared<const MonomialBasis>(
      parameter_count,
      is_affine ? 1 : MonomialBasis::find_max_degree(parameter_count, degree, max_term_pairs));

  // Each side is exactly midpoint + radius·ξ. Rounding to doubles goes to the error term and does
  // not enlarge the parameter range.
  std::vector<TaylorModel> rows;
  std::size_t monomial = 0;
  for (const RationalRange& side : set.domain) {
    rows.push_back(TaylorModel::make_constant(basis, enclose_rational(side.get_midpoint())));
    if (!side.is_point()) rows.back().add_term(0, ++monomial, enclose_rational(side.get_radius()));
  }
  rows = enclose_image(map, rows);
  rows.emplace_back(basis, 0, 0);
  ConstrainedImageSet enclosure(std::move(rows), system.get_dimension());
  if (!enclosure.intersect_constraints(constraints)) return std::nullopt;
  enclosure.freeze_constraints();
  return enclosure;
}

std::vector<std::optional<Rational>> get_exact_values(const InitialSet& set) {
  std::vector<Expression> coordinates;
  for (const RationalRange& side : set.domain)
    coordinates.push_back(Expression::make_constant(side));
  std::vector<std::optional<Rational>> values;
  for (const Expression& formula : set.image) {
    const Expression value = formula.substitute_variables(coordinates);
    values.push_back(value.is_number() ? std::optional(value.get_value().lo) : std::nullopt);
  }
  return values;
}

}  // namespace reachflow
