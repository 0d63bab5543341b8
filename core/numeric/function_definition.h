// The columns of the function table that do not depend on the scalar type.
#pragma once

#include <mpfr.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/numeric/interval.h"

namespace reachflow {

/// A row index of `function_table`.
enum class ElementaryFunction : std::uint8_t;

/// Sets `result` to the value of a function at `x`, correctly rounded in `direction`.
using MpfrFunction = int (*)(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t direction);

/// The set on which a function is defined. The function is analytic in its interior.
struct FunctionDomain {
  double lower = -infinity;
  double upper = infinity;
  bool is_closed = false;  ///< Whether the finite endpoints belong to the domain.
  bool has_pole_at_zero = false;

  bool is_restricted() const { return has_pole_at_zero || lower > -infinity || upper < infinity; }

  /// True if `x` is a subset of the interior.
  bool has_in_interior(const Interval& x) const {
    return (lower == -infinity || lower < x.get_lower()) &&
           (upper == infinity || x.get_upper() < upper) && !has_pole_in(x);
  }

  /// True if `x` is a subset of the domain.
  bool contains(const Interval& x) const {
    if (!is_closed) return has_in_interior(x);
    return lower <= x.get_lower() && x.get_upper() <= upper && !has_pole_in(x);
  }

  bool has_pole_in(const Interval& x) const { return has_pole_at_zero && x.contains(0); }
};

/// The derivative of y = f(x), as scale·g(p(t)): t is x or y, p is a quadratic polynomial, and g is
/// a composition of elementary functions. The symbolic derivative, the derivative nodes of a tape
/// and the error bounds of jets are all derived from this rule.
struct DerivativeRule {
  enum class Operand : std::uint8_t { Argument, Value };

  Operand operand = Operand::Argument;     ///< t.
  std::array<int, 3> polynomial{0, 1, 0};  ///< The coefficients of 1, t and t² in p.
  /// The functions of g, innermost first. For x in the interior of the domain of f, each must be
  /// analytic at its argument.
  std::array<std::optional<ElementaryFunction>, 2> outer_functions{};
  double scale = 1;  ///< Plus or minus a power of two, so that multiplying by it is exact.
};

/// Bounds on a polynomial approximation Y of f(X) over an integration step.
struct FunctionCallBounds {
  Interval argument;  ///< Contains the range of X.
  Interval value;     ///< Contains the range of Y.
  double value_norm;  ///< An upper bound on |Y|.
};

struct FunctionDefinition {
  ElementaryFunction function;
  /// The name in the model language; empty for a function that is written as an operator.
  std::string_view name;
  /// Whether whitespace may separate the name from the `(` of a call. It must be false for a new
  /// function, because in an existing model `name (` may be a variable and the next constraint.
  bool allows_spaced_call = false;
  FunctionDomain domain{};
  bool is_positive = false;  ///< True only if every value is greater than 0.

  /// For simulation; has no error bound.
  double (*evaluate_double)(double x);
  MpfrFunction evaluate_mpfr;
  /// Contains the image of `x`, a subset of `domain`. `evaluate` is `evaluate_mpfr`.
  Interval (*enclose_image)(MpfrFunction evaluate, const Interval& x);

  DerivativeRule derivative;
  /// Required if the operand of `derivative` is the value: returns L such that the rule's results
  /// at Y and at f(X) differ by at most L·|Y - f(X)|, up to the rounding that `inflate_bound`
  /// covers.
  double (*bound_lipschitz_constant)(const FunctionCallBounds& bounds) = nullptr;
  /// Whether f'' = -f. The errors of f and f' then rotate, so their joint norm does not grow.
  bool is_sinusoid = false;
  /// If set, this function is computed as the derivative of that one, and reuses its series.
  std::optional<ElementaryFunction> antiderivative{};
};

/// A function of the model language that is the quotient of two elementary functions.
struct QuotientDefinition {
  std::string_view name;
  ElementaryFunction numerator;
  ElementaryFunction denominator;
};

}  // namespace reachflow
