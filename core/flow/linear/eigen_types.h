#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

namespace reachflow {

using DenseVector = Eigen::VectorXd;
using DenseMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using SparseMatrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;

inline std::size_t count_max_row_nonzeros(const SparseMatrix& matrix) {
  Eigen::Index maximum = 0;
  for (Eigen::Index i = 0; i < matrix.rows(); ++i)
    maximum = std::max(maximum, matrix.row(i).nonZeros());
  return maximum;
}

}  // namespace reachflow
