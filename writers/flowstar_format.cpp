#include "writers/flowstar_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/numeric/decimal.h"
#include "core/numeric/matrix.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

std::string format_power(std::string_view name, int exponent) {
  return exponent == 0   ? ""
         : exponent == 1 ? fmt::format(" * {}", name)
                         : fmt::format(" * {}^{}", name, exponent);
}

/// Keeps the `max_count` variables with the largest relative sensitivity in `rows`, and moves the
/// terms of the others to the remainders.
void limit_variable_count(std::vector<TaylorModel>& rows, int max_count) {
  const MonomialBasis& basis = *rows.front().get_basis();
  if (basis.get_variable_count() <= max_count) return;
  std::vector<double> weights(basis.get_variable_count());
  for (const TaylorModel& row : rows) {
    const std::vector<double> sensitivities = row.compute_sensitivities();
    const double total = compute_l1_norm(sensitivities) + underflow_bound;
    for (std::size_t l = 0; l < weights.size(); ++l)
      weights[l] += std::max(0.0, sensitivities[1 + l] / total);
  }
  std::vector<int> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](int l) { return weights[l]; });
  std::sort(order.begin(), order.begin() + max_count);
  std::vector<int> index_map(weights.size(), -1);
  for (int index = 0; index < max_count; ++index) index_map[order[index]] = index;
  const auto reduced_basis = std::make_shared<const MonomialBasis>(max_count, basis.get_degree());
  for (TaylorModel& row : rows) row = row.change_basis(reduced_basis, index_map);
}

}  // namespace

TaylorModelPrinter::TaylorModelPrinter(const Model& model)
    : TaylorModelPrinter(model,
                         std::span(model.system.variables).first(model.system.declared_count)) {}

TaylorModelPrinter::TaylorModelPrinter(const Model& model, std::span<const std::string> names)
    : model_(model), names_(names) {
  for (std::size_t l = 1; l <= names.size(); ++l)
    domain_ += fmt::format("local_var_{} in [-1 , 1]\n", l);
}

std::string TaylorModelPrinter::format_declaration() const {
  std::string line = "tm var ";
  for (std::size_t l = 1; l <= names_.size(); ++l)
    line += fmt::format("{}local_var_{}", l > 1 ? "," : "", l);
  return line + "\n";
}

void TaylorModelPrinter::format_monomials(const BasisPtr& basis) {
  if (formatted_basis_ && formatted_basis_->get_variable_count() == basis->get_variable_count() &&
      formatted_basis_->get_degree() >= basis->get_degree())
    return;
  formatted_basis_ = basis;
  monomials_ = {{"", 1}};
  for (std::size_t m = 1; m < basis->count_monomials(basis->get_degree()); ++m) {
    const int variable = basis->get_last_variable(m);
    const int exponent = basis->get_exponent(m, variable);
    std::size_t prefix = m;
    for (int i = 0; i < exponent; ++i) prefix = basis->get_parent(prefix);
    monomials_.push_back({monomials_[prefix].factors +
                              format_power(fmt::format("local_var_{}", variable + 1), exponent),
                          1});
  }
}

/// Coefficients are printed as point intervals. Their rounding and decimal conversion errors are
/// added to the remainder.
int append_equation(std::string& text, const TaylorModel& row,
                    std::span<const FormattedMonomial> monomials, double duration, double cutoff) {
  const MonomialBasis& basis = *row.get_basis();
  REACHFLOW_EXPECTS(monomials.size() >= basis.count_monomials(row.get_degree()));
  const double drop_threshold = std::max(
      cutoff, row.get_total_error() /
                  (16.0 * static_cast<double>((row.get_order() + 1) * row.get_row(0).size())));
  const std::size_t start = text.size();
  double error_bound = 0;
  int max_degree = 0;
  for (int total_degree = 0; total_degree <= row.get_order() + row.get_degree(); ++total_degree) {
    double time_scale = 1;
    for (int k = 0; k <= std::min(total_degree, row.get_order()); ++k, time_scale /= duration) {
      if (total_degree - k > row.get_degree()) continue;
      const std::string time_power = format_power("local_t", k);
      for (std::size_t m = basis.count_monomials(total_degree - k - 1);
           m < basis.count_monomials(total_degree - k); ++m) {
        const double magnitude = std::abs(row.get_row(k)[m]);
        const double coefficient = row.get_row(k)[m] * time_scale * monomials[m].scale;
        if (!(magnitude > (total_degree > 1 ? drop_threshold : 0) && std::isnormal(coefficient) &&
              std::isnormal(time_scale))) {
          error_bound += magnitude;
          continue;
        }
        error_bound += bound_relative_error(k + 2) * magnitude + underflow_bound;
        max_degree = total_degree;
        const std::size_t digits_offset = (text += '[').size();
        append_decimal(text, coefficient);
        const std::size_t length = text.size() - digits_offset;
        (text += " , ").append(text, digits_offset, length) += ']';
        ((text += time_power) += monomials[m].factors) += " + ";
      }
    }
  }
  if (text.size() == start) text += "[0,0] + ";
  append_interval(
      text, make_symmetric_interval(round_sum_up(row.get_total_error(), inflate_sum(error_bound))));
  return max_degree;
}

int TaylorModelPrinter::append_block(std::string& text, const FlowpipeSegment& segment) {
  const ConstrainedImageSet& set = segment.states.get_image_set();
  std::vector<TaylorModel> rows;
  for (int i = 0; i < model_.system.declared_count; ++i)
    rows.push_back(set.evaluate_form(make_axis_form(i)));
  return append_block(text, segment.node.mode, std::move(rows), segment.local_time.get_width());
}

int TaylorModelPrinter::append_block(std::string& text, ModeId mode, std::vector<TaylorModel> rows,
                                     double duration) {
  REACHFLOW_EXPECTS(!rows.empty() && rows.size() == names_.size());
  limit_variable_count(rows, static_cast<int>(rows.size()));
  format_monomials(rows.front().get_basis());
  const double cutoff = model_.solver.get_accuracy(model_.system, mode).cutoff.value_or(0);
  int degree = 0;
  text += "{\n";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    (text += names_[i]) += " = ";
    degree = std::max(degree, append_equation(text, rows[i], monomials_, duration, cutoff));
    text += "\n\n";
  }
  text += "\nlocal_t in ";
  append_interval(text, {0, duration});
  (text += '\n') += domain_;
  return degree;
}

bool has_only_time_constraints(const ConstrainedImageSet& set) {
  return std::ranges::all_of(set.get_constraints(), [&](const RangeConstraint& constraint) {
    return constraint.form.size() == 1 && constraint.form.front().axis == set.get_time_axis();
  });
}

std::string format_state_line(const System& system) {
  return fmt::format("state var {}\n",
                     fmt::join(std::span(system.variables).first(system.declared_count), ","));
}

std::string format_order_line(const AccuracySettings& accuracy, int max_written_degree) {
  return fmt::format("order {}\n",
                     std::max(max_written_degree,
                              accuracy.orders ? std::ranges::max(accuracy.orders->max_orders) : 1));
}

std::string format_cutoff_line(const AccuracySettings& accuracy) {
  return fmt::format("cutoff {:e}\n", accuracy.cutoff.value_or(AccuracySettings::default_cutoff));
}

std::string format_analysis_annotations(const Model& model, const Report& report,
                                        std::size_t segment_count) {
  // The reason of a stopped analysis is written in full, and its file is never SAFE.
  const bool records_withdrawn_proof = report.completed == true && report.withdrawn_proof;
  // A file declares the lowest version that has all of its annotations.
  const int format_version = records_withdrawn_proof ? 2 : 1;
  const RunBounds& bounds = model.specification.bounds;
  std::string text = fmt::format("#: reachflow-format {}\n", format_version);
  text +=
      report.completed == true ? "#: completed\n" : fmt::format("#: stopped {}\n", report.reason);
  if (records_withdrawn_proof) {
    text += fmt::format("#: withdrawn-proof {} {}\n",
                        report.withdrawn_proof->is_unsafe_set_empty ? "unsafe-set" : "system",
                        report.withdrawn_proof->reason);
  }
  text += fmt::format("#: horizon {}\n", bounds.get_horizon().get_str());
  if (bounds.local_horizon) {
    text += fmt::format("#: local-horizon {}{}\n", bounds.local_horizon->get_str(),
                        bounds.horizon_origin == HorizonOrigin::Implied ? " only" : "");
  }
  if (model.system.has_modes())
    text += fmt::format("#: jump-bound {}{}\n", bounds.max_jumps,
                        report.cut_by_jump_bound ? " reached" : "");
  return text + fmt::format("#: segments {}\n", segment_count);
}

std::string format_computation_path(const System& system, const ReachTreeNode& leaf,
                                    std::size_t max_jump_count) {
  std::vector<const ReachTreeNode*> path;
  for (const ReachTreeNode* node = &leaf; node != nullptr && path.size() <= max_jump_count;
       node = node->parent.get())
    path.push_back(node);
  std::string text = path.back()->parent ? "... -> " : "";
  for (const ReachTreeNode* const node : path | std::views::reverse) {
    if (node != path.back()) {
      text += fmt::format(" ( {} , ", node->jump_number);
      append_interval(text, node->jump_time);
      text += " ) -> ";
    }
    text += system.automaton->get_mode(node->mode).name;
  }
  return text + ';';
}

}  // namespace reachflow
