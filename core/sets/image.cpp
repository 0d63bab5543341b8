#include "core/sets/image.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/sets/tape_jets.h"
#include "core/support/precondition.h"
#include "core/taylor/jet_conversion.h"
#include "core/taylor/range.h"

namespace reachflow {
namespace {

/// `get_node_model(node)` returns the Taylor model of a node other than the constant node.
template <class ModelGetter>
std::vector<TaylorModel> sum_outputs(const Tape& tape, const BasisPtr& basis,
                                     ModelGetter get_node_model) {
  std::vector<TaylorModel> outputs;
  for (const Tape::LinearCombination& sum : tape.outputs) {
    TaylorModel& output = outputs.emplace_back(basis, 0, 0);
    for (const Tape::Term& term : sum) {
      if (term.node == tape.get_constant_node()) {
        output.add_term(0, 0, term.enclosure);
      } else {
        output.add_scaled_operand(term.enclosure, get_node_model(term.node));
      }
    }
  }
  return outputs;
}

/// Encloses the outputs of `tape` on the polynomial parts of `rows`, ignoring their errors. Returns
/// nullopt if a function may not be analytic on its argument, or a value overflows.
std::optional<std::vector<TaylorModel>> enclose_polynomial_image(
    const Tape& tape, std::span<const TaylorModel> rows) {
  const BasisPtr& basis = rows.front().get_basis();
  int order = std::ranges::max_element(rows, {}, &TaylorModel::get_order)->get_order();
  if (order > 0) order = std::max(order, 4);  // Powers of a clock need higher orders.
  TapeJets<double> jets(tape, *basis, basis->get_degree(), 0);
  jets.reserve_order(order);
  for (int i = 0; i < tape.variable_count; ++i)
    load_jet(jets.get_jet(i), rows[i], order, jets.get_algebra().get_kernels());
  for (int k = 0; k <= order; ++k) {
    if (!jets.compute_row(k)) return std::nullopt;
  }
  if (!jets.bound_errors(order)) return std::nullopt;
  return sum_outputs(tape, basis, [&](int node) {
    return to_taylor_model(basis, jets.get_jet(node), order, jets.get_error(node).sup);
  });
}

}  // namespace

std::vector<TaylorModel> enclose_image(const Tape& tape, std::span<const TaylorModel> rows) {
  REACHFLOW_EXPECTS(!rows.empty() && tape.variable_count <= std::ssize(rows));
  const BasisPtr& basis = rows.front().get_basis();
  rows = rows.first(tape.variable_count);
  if (tape.is_affine()) {
    return sum_outputs(tape, basis, [&](int node) -> const TaylorModel& { return rows[node]; });
  }
  const TapeEnclosure ranges(tape, enclose_ranges(rows), true);
  std::optional<std::vector<TaylorModel>> polynomials = enclose_polynomial_image(tape, rows);
  // The mean value theorem propagates the errors of the rows.
  for (const Tape::JacobianEntry& partial : tape.jacobian) {
    if (!polynomials || rows[partial.column].get_total_error() == 0) continue;
    (*polynomials)[partial.row].add_scaled_operand(ranges.get_jacobian_entry(partial),
                                                   rows[partial.column].get_error_part());
  }
  // Interval evaluation is tighter on a wide set, and at the boundary of a function's domain.
  std::vector<TaylorModel> outputs;
  for (std::size_t i = 0; i < tape.outputs.size(); ++i) {
    const Interval range = ranges.get_output(i);
    const bool is_tighter = polynomials && range.is_finite() &&
                            (*polynomials)[i].get_independent_error() < range.get_radius();
    outputs.push_back(is_tighter ? std::move((*polynomials)[i])
                                 : TaylorModel::make_constant(basis, range));
  }
  return outputs;
}

void add_local_time(TaylorModel& time, double start, double duration) {
  if (duration > 0) time.add_term(1, 0, duration);
  time.add_term(0, 0, start);
}

Box enclose_ranges(std::span<const TaylorModel> rows) {
  Box ranges;
  ranges.reserve(rows.size());
  for (const TaylorModel& row : rows) ranges.push_back(enclose_range(row));
  return ranges;
}

std::size_t count_generators(std::span<const TaylorModel> rows) {
  std::size_t count = 0;
  for (const TaylorModel& row : rows) count = std::max(count, row.get_generators().size());
  return count;
}

void promote_errors(std::span<TaylorModel> rows) {
  std::size_t column = count_generators(rows);
  for (TaylorModel& row : rows) {
    if (row.get_independent_error() != 0) row.convert_error_to_generator(column++);
  }
}

}  // namespace reachflow
