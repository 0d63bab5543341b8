// Affine lower and upper bounds on the outputs of a tape over a box, by affine arithmetic.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/model/tape.h"
#include "core/regrid/coordinates.h"

namespace reachflow::regrid {

/// With y = x - center of the box, the function f satisfies, for all values of its inputs,
///
///   |f(x) - value - gradient·y| <= error + error_gradient·y.
///
/// The error is affine because an input that multiplies a function of x scales with that function.
struct AffineRelaxation {
  double value = 0;
  Vector gradient{};
  double error = 0;
  Vector error_gradient{};
};

/// The upper bound direction·x + offset on some quantity, as a function of a state x.
struct LinearBound {
  Vector direction{};
  double offset = 0;
};

/// The relaxations of the outputs of a tape, and the box on which they hold.
struct Relaxation {
  int output_count = 0;
  CenteredBox domain;
  std::array<AffineRelaxation, max_dimension> outputs{};
  CenteredBox image;  ///< Contains the outputs.

  /// Returns a bound on `weights`·f in terms of y, without its rounding error: each term passes
  /// through at most 6 roundings, and the terms of output i sum to at most
  /// |weights[i]|·(|image.center[i]| + image.radius[i]) in magnitude.
  ///
  /// `Dimension` must be at least the number of outputs and the number of axes.
  template <int Dimension = max_dimension>
  LinearBound combine_outputs(const Vector& weights) const {
    LinearBound bound;
    for (int i = 0; i < Dimension; ++i) {
      const AffineRelaxation& output = outputs[i];
      const double magnitude = std::abs(weights[i]);
      bound.offset += weights[i] * output.value + magnitude * output.error;
      for (int j = 0; j < Dimension; ++j)
        bound.direction[j] +=
            weights[i] * output.gradient[j] + magnitude * output.error_gradient[j];
    }
    return bound;
  }
};

/// A tape over the axes of a `TimedBox`, prepared for `TapeRelaxer`.
class RelaxableTape {
 public:
  /// Requires at most `max_dimension` outputs.
  explicit RelaxableTape(std::span<const Expression> outputs);

  int get_output_count() const { return static_cast<int>(outputs_.size()); }

 private:
  friend class TapeRelaxer;

  struct Term {
    Ball<double> coefficient;
    int node;
  };
  struct TapeOperation {
    int node;
    std::vector<Term> terms;  ///< Of a sum.
  };

  static std::vector<Term> convert_terms(const Tape::LinearCombination& terms);

  Tape tape_;
  /// The nodes on which the value or the domain of an output depends, in the order of the tape.
  std::vector<TapeOperation> operations_;
  std::vector<std::vector<Term>> outputs_;
};

/// Holds the storage that successive relaxations reuse. It is not thread-safe.
class TapeRelaxer {
 public:
  /// Returns nullopt if an output may be undefined on `box`, or exceed `max_magnitude`.
  std::optional<Relaxation> relax_tape(const RelaxableTape& tape, const TimedBox& box);

  /// The number of nodes relaxed so far, where a call counts as several.
  std::size_t get_operation_count() const { return operation_count_; }

 private:
  /// The node is within `error` of value + gradient·y, and within `radius` of `value`.
  struct AffineForm {
    double value = 0;
    Vector gradient{};
    double error = 0;
    double radius = 0;

    double bound_magnitude() const { return std::abs(value) + radius; }
  };

  static AffineForm make_constant_form(const Interval& range);
  /// Encloses p(δ) ± `remainder`, where δ = `argument` - `argument.value` and p is the quadratic
  /// polynomial with `coefficients`. Like the next three functions, it leaves `radius` unset.
  static AffineForm apply_quadratic_polynomial(const AffineForm& argument,
                                               const std::array<Ball<double>, 3>& coefficients,
                                               double remainder);
  AffineForm multiply_forms(const AffineForm& a, const AffineForm& b) const;
  /// Returns nullopt if the Taylor series of `function` does not converge quickly on `argument`.
  std::optional<AffineForm> expand_call(ElementaryFunction function, const AffineForm& argument);
  std::optional<AffineForm> relax_operation(const RelaxableTape& tape,
                                            const RelaxableTape::TapeOperation& operation);
  AffineRelaxation relax_sum(std::span<const RelaxableTape::Term> terms) const;
  /// Bounds |`gradient`·y|, after `inflate_bound`.
  double bound_linear_part(const Vector& gradient) const;

  Vector radius_{};  ///< Of the current box.
  std::vector<AffineForm> forms_;
  std::map<ElementaryFunction, TaylorSeries<double>> series_;
  std::size_t operation_count_ = 0;
};

}  // namespace reachflow::regrid
