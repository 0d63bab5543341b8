#include "core/numeric/matrix.h"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <cmath>

#include "core/support/precondition.h"

namespace reachflow {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const RowMajorMatrix> to_eigen_map(const Matrix& a) {
  return {a.data(), static_cast<Eigen::Index>(a.get_row_count()),
          static_cast<Eigen::Index>(a.get_column_count())};
}

Eigen::Map<RowMajorMatrix> to_eigen_map(Matrix& a) {
  return {a.data(), static_cast<Eigen::Index>(a.get_row_count()),
          static_cast<Eigen::Index>(a.get_column_count())};
}

}  // namespace

Matrix operator*(const Matrix& a, const Matrix& b) {
  REACHFLOW_EXPECTS(a.get_column_count() == b.get_row_count());
  Matrix product(a.get_row_count(), b.get_column_count());
  to_eigen_map(product).noalias() = to_eigen_map(a) * to_eigen_map(b);
  return product;
}

Matrix transpose_matrix(const Matrix& a) {
  Matrix result(a.get_column_count(), a.get_row_count());
  to_eigen_map(result) = to_eigen_map(a).transpose();
  return result;
}

double compute_l1_norm(std::span<const double> entries) {
  const auto size = static_cast<Eigen::Index>(entries.size());
  return Eigen::Map<const Eigen::VectorXd>(entries.data(), size).lpNorm<1>();
}

std::optional<Matrix> estimate_inverse(const Matrix& a) {
  REACHFLOW_EXPECTS(a.get_row_count() == a.get_column_count());
  Matrix inverse(a.get_row_count(), a.get_row_count());
  to_eigen_map(inverse) = Eigen::PartialPivLU<RowMajorMatrix>(to_eigen_map(a)).inverse();
  if (!to_eigen_map(inverse).allFinite()) return std::nullopt;
  return inverse;
}

Matrix compute_principal_axes(const Matrix& points) {
  Matrix moments = points * transpose_matrix(points);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen_map(moments));
  to_eigen_map(moments) = solver.eigenvectors().transpose();
  return moments;
}

std::vector<std::vector<double>> compute_left_eigenvectors(const Matrix& a) {
  REACHFLOW_EXPECTS(a.get_row_count() == a.get_column_count());
  // In column-major order, the entries of `a` are those of its transpose.
  const auto size = static_cast<Eigen::Index>(a.get_row_count());
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(
      Eigen::Map<const Eigen::MatrixXd>(a.data(), size, size));
  std::vector<std::vector<double>> rows;
  for (Eigen::Index j = 0; j < size && solver.info() == Eigen::Success; ++j) {
    const Eigen::VectorXd vector = solver.pseudoEigenvectors().col(j);
    rows.emplace_back(vector.begin(), vector.end());
  }
  return rows;
}

}  // namespace reachflow
