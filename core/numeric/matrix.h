// Small dense matrices of doubles. The decompositions are approximate and are not validated.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace reachflow {

class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t row_count, std::size_t column_count)
      : row_count_(row_count), column_count_(column_count), entries_(row_count * column_count) {}

  std::size_t get_row_count() const { return row_count_; }
  std::size_t get_column_count() const { return column_count_; }
  double& operator()(std::size_t i, std::size_t j) { return entries_[i * column_count_ + j]; }
  double operator()(std::size_t i, std::size_t j) const { return entries_[i * column_count_ + j]; }
  std::span<double> get_row(std::size_t i) {
    return {entries_.data() + i * column_count_, column_count_};
  }
  std::span<const double> get_row(std::size_t i) const {
    return {entries_.data() + i * column_count_, column_count_};
  }
  double* data() { return entries_.data(); }
  const double* data() const { return entries_.data(); }

 private:
  std::size_t row_count_ = 0;
  std::size_t column_count_ = 0;
  std::vector<double> entries_;
};

/// The error of each entry is at most `bound_relative_error(a.get_column_count())` times the
/// corresponding entry of |a|·|b|.
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix transpose_matrix(const Matrix& a);

/// Σ |entry|, rounded to nearest; an upper bound after `inflate_bound`.
double compute_l1_norm(std::span<const double> entries);

/// Returns nullopt if `a` is numerically singular.
std::optional<Matrix> estimate_inverse(const Matrix& a);

/// Returns orthonormal rows: the principal axes of the columns of `points`, about the origin.
Matrix compute_principal_axes(const Matrix& points);
/// Returns approximate left eigenvectors of `a`. A complex pair gives its real and imaginary parts.
std::vector<std::vector<double>> compute_left_eigenvectors(const Matrix& a);

}  // namespace reachflow
