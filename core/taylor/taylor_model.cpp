#include "core/taylor/taylor_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numeric/matrix.h"
#include "core/support/precondition.h"

namespace reachflow {

TaylorModel::TaylorModel(BasisPtr basis, int order, int degree)
    : basis_(std::move(basis)), order_(order), degree_(degree) {
  REACHFLOW_EXPECTS(order >= 0 && degree >= 0 && degree <= basis_->get_degree());
  stride_ = basis_->count_monomials(degree);
  coefficients_.resize((order + 1) * stride_);
}

TaylorModel TaylorModel::make_constant(BasisPtr basis, const Interval& value) {
  TaylorModel model(std::move(basis), 0, 0);
  model.add_term(0, 0, value);
  return model;
}

double TaylorModel::compute_norm() const { return compute_l1_norm(coefficients_); }

std::vector<double> TaylorModel::compute_sensitivities() const {
  std::vector<double> by_axis(basis_->get_variable_count() + 1);
  std::vector<double> by_monomial(stride_);
  for (int k = 0; k <= order_; ++k) {
    by_axis[0] += 0.5 * k * compute_l1_norm(get_row(k));
    for (std::size_t m = 0; m < stride_; ++m) by_monomial[m] += std::abs(get_row(k)[m]);
  }
  for (std::size_t m = stride_ - 1; m > 0; --m) {
    by_axis[1 + basis_->get_last_variable(m)] += by_monomial[m];
    by_monomial[basis_->get_parent(m)] += by_monomial[m];
  }
  return by_axis;
}

void TaylorModel::resize_coefficients(int order, int degree) {
  if (order == order_ && degree == degree_) return;
  const std::size_t stride = basis_->count_monomials(degree);
  if (stride == stride_) {
    coefficients_.resize((order + 1) * stride);
  } else {
    std::vector<double> coefficients((order + 1) * stride);
    for (int k = 0; k <= std::min(order, order_); ++k) {
      std::copy_n(get_row(k).begin(), std::min(stride_, stride), &coefficients[k * stride]);
    }
    coefficients_ = std::move(coefficients);
  }
  order_ = order;
  degree_ = degree;
  stride_ = stride;
}

void TaylorModel::set_generators(std::vector<double> generators) {
  generator_norm_ = inflate_sum(compute_l1_norm(generators));
  generators_ = std::move(generators);
  if (generator_norm_ == 0) generators_.clear();
}

void TaylorModel::merge_generators_into_error() {
  error_ = get_total_error();
  set_generators({});
}

void TaylorModel::convert_error_to_generator(std::size_t column) {
  REACHFLOW_EXPECTS(column >= generators_.size() || generators_[column] == 0);
  if (error_ == 0) return;
  generators_.resize(std::max(generators_.size(), column + 1));
  generators_[column] = std::exchange(error_, 0);
  generator_norm_ = round_sum_up(generator_norm_, generators_[column]);
}

TaylorModel TaylorModel::get_polynomial_part() const {
  TaylorModel part(basis_, order_, degree_);
  part.coefficients_ = coefficients_;
  return part;
}

TaylorModel TaylorModel::get_error_part() const {
  TaylorModel part(basis_, 0, 0);
  part.error_ = error_;
  part.generators_ = generators_;
  part.generator_norm_ = generator_norm_;
  return part;
}

void TaylorModel::add_term(int k, std::size_t monomial, const Interval& value) {
  resize_coefficients(std::max(order_, k),
                      std::max(degree_, basis_->get_monomial_degree(monomial)));
  const Interval sum = value + get_row(k)[monomial];
  get_row(k)[monomial] = sum.get_midpoint();
  add_error(sum.get_radius());
}

void TaylorModel::add_scaled_row(std::span<double> to, const Interval& factor,
                                 std::span<const double> from) {
  const double norm = compute_l1_norm(from);
  if (norm == 0) return;
  const double mid = factor.get_midpoint();
  const bool is_target_zero = compute_l1_norm(to.first(from.size())) == 0;
  for (std::size_t m = 0; m < from.size(); ++m) to[m] += mid * from[m];
  const bool has_exact_products = factor == Interval(1) || factor == Interval(-1);
  if (has_exact_products && is_target_zero) return;
  const double factor_error =
      has_exact_products ? 0 : inflate_bound(factor.get_radius() + unit_roundoff * std::abs(mid));
  add_error(
      inflate_bound(factor_error * norm +
                    (is_target_zero ? 0 : unit_roundoff * compute_l1_norm(to.first(from.size())))));
}

void TaylorModel::add_scaled_operand(const Interval& factor, const TaylorModel& other, int shift) {
  if (factor == Interval(0)) return;
  resize_coefficients(std::max(order_, other.order_ + shift), std::max(degree_, other.degree_));
  if (stride_ == other.stride_) {
    add_scaled_row(std::span(coefficients_).subspan(shift * stride_), factor, other.coefficients_);
  } else {
    for (int k = 0; k <= other.order_; ++k)
      add_scaled_row(get_row(k + shift), factor, other.get_row(k));
  }
  add_error(round_product_up(factor.get_magnitude(),
                             shift == 0 ? other.error_ : other.get_total_error()));
  if (shift > 0 || other.generators_.empty()) return;
  generators_.resize(std::max(generators_.size(), other.generators_.size()));
  add_scaled_row(generators_, factor, other.generators_);
  generator_norm_ = inflate_sum(compute_l1_norm(generators_));
}

TaylorModel TaylorModel::make_negation() const {
  TaylorModel result = *this;
  for (double& coefficient : result.coefficients_) coefficient = -coefficient;
  for (double& generator : result.generators_) generator = -generator;
  return result;
}

void TaylorModel::change_variable(int axis, AffineSubstitution substitution) {
  REACHFLOW_EXPECTS(axis >= 0 && axis <= basis_->get_variable_count());
  if (substitution.is_identity() || (axis == 0 ? order_ : degree_) == 0) return;
  double error = 0;
  if (axis == 0) {
    for (std::size_t m = 0; m < stride_; ++m) {
      error += reachflow::change_variable<double>(order_, substitution,
                                                  [&](int k) -> double& { return get_row(k)[m]; });
    }
    if (substitution.scale == 0) resize_coefficients(0, degree_);
  } else {
    for (int k = 0; k <= order_; ++k) {
      error +=
          reachflow::change_variable(get_row(k).data(), *basis_, degree_, axis - 1, substitution);
    }
  }
  add_error(inflate_bound(error));
}

void TaylorModel::restrict_domain(const Subdomain& subdomain) {
  REACHFLOW_EXPECTS(subdomain.get_axis_count() <= basis_->get_variable_count() + 1);
  for (int axis = 0; axis < subdomain.get_axis_count(); ++axis) {
    const AffineSubstitution substitution = subdomain.get_affine_map(axis);
    if (substitution.is_identity()) continue;
    change_variable(axis, substitution);
    // Truncation saves work on the later axes, except for an affine model.
    if (get_total_error() < infinity && (axis == 0 || degree_ > 1))
      truncate_small_terms(error_ / 1024);
  }
}

TaylorModel TaylorModel::change_basis(BasisPtr basis, std::span<const int> index_map) const {
  REACHFLOW_EXPECTS(degree_ == 0 || std::ssize(index_map) >= basis_->get_variable_count());
  const int degree = std::min(degree_, basis->get_degree());
  TaylorModel result(std::move(basis), order_, degree);
  constexpr std::size_t no_index = SIZE_MAX;
  std::vector<std::size_t> images(stride_, no_index);
  images[0] = 0;
  for (std::size_t m = 1; m < basis_->count_monomials(degree); ++m) {
    const std::size_t parent = images[basis_->get_parent(m)];
    const int index = index_map[basis_->get_last_variable(m)];
    if (parent != no_index && index >= 0)
      images[m] = result.basis_->multiply_by_variable(parent, index);
  }
  double truncated_norm = 0;
  for (int k = 0; k <= order_; ++k) {
    for (std::size_t m = 0; m < stride_; ++m) {
      if (images[m] == no_index) {
        truncated_norm += std::abs(get_row(k)[m]);
      } else {
        result.get_row(k)[images[m]] = get_row(k)[m];
      }
    }
  }
  result.error_ = round_sum_up(error_, inflate_sum(truncated_norm));
  result.generators_ = generators_;
  result.generator_norm_ = generator_norm_;
  return result;
}

void TaylorModel::truncate_small_terms(double threshold) {
  int order = order_;
  int degree = degree_;
  double truncated_norm = 0;
  for (; order > 0; --order) {
    const double norm = compute_l1_norm(get_row(order));
    if (!(norm <= threshold)) break;
    truncated_norm += norm;
  }
  for (; degree > 0; --degree) {
    double norm = 0;
    for (int k = 0; k <= order; ++k) {
      norm += compute_l1_norm(get_row(k)
                                  .first(basis_->count_monomials(degree))
                                  .subspan(basis_->count_monomials(degree - 1)));
    }
    if (!(norm <= threshold)) break;
    truncated_norm += norm;
  }
  resize_coefficients(order, degree);
  add_error(inflate_sum(truncated_norm));
}

}  // namespace reachflow
