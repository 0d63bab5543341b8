// The function table: one row holds everything that the program knows about an elementary function.
// The readers, writers, engines and the simulator contain no list of functions. To add a function,
// add an enumerator and its row; function_definition.h and taylor_series.h describe the columns.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/numeric/function_definition.h"
#include "core/numeric/function_image.h"
#include "core/numeric/taylor_series.h"

namespace reachflow {

/// In the order of the rows of `function_table`.
enum class ElementaryFunction : std::uint8_t {
  Reciprocal,
  Sqrt,
  Exp,
  Log,
  Sin,
  Cos,
  Atan,
  Tanh,
  Asin
};

template <class Scalar>
struct FunctionRow {
  FunctionDefinition definition;
  SeriesRules<Scalar> series;
};

/// Each recurrence for the coefficients follows from the differential equation of its function. No
/// validated value comes from libm, except the square root, which is correctly rounded.
template <class Scalar>
consteval auto make_function_table() {
  using enum ElementaryFunction;
  using enum DerivativeRule::Operand;
  using Row = FunctionRow<Scalar>;
  using Number = Ball<Scalar>;
  using NumberPair = std::array<Number, 2>;
  using Coefficients = std::span<const Number>;
  using Series = TaylorSeries<Scalar>;
  static constexpr auto to_ball = [](double value) { return Number::make_exact_value(value); };

  // The sine and the cosine differ only in their leading coefficients.
  constexpr auto make_sinusoid_rules = [](NumberPair (*compute_leading)(const Scalar&)) {
    return SeriesRules<Scalar>{
        .compute_leading_coefficients = compute_leading,
        .compute_next_coefficient = [](const Number& /*x*/, Coefficients c,
                                       double j) { return c[c.size() - 2] / to_ball(j * (1 - j)); },
        .bound_remainder =
            [](Series& series, int first, double radius) {
              double bound =
                  std::min(1.0, series.bound_leading_coefficient(first % 2) + radius / (first + 1));
              for (int j = 2; j <= first; ++j) bound /= j;
              return bound_monomial(bound, first, radius);
            },
        .bound_derivative =
            [](const Series& series, const Interval& range) {
              const double distance = (range - series.enclose_center()).get_magnitude();
              return std::min(1.0, inflate_bound(series.bound_leading_coefficient(1) + distance));
            },
    };
  };

  return std::array{
      Row{
          .definition = {
              .function = Reciprocal,
              .name = "",
              .domain = {.has_pole_at_zero = true},
              .evaluate_double = [](double x) { return 1 / x; },
              .evaluate_mpfr =
                  [](mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t direction) {
                    return mpfr_ui_div(result, 1, x, direction);
                  },
              .enclose_image = [](MpfrFunction /*evaluate*/, const Interval& x) { return 1 / x; },
              .derivative = {.operand = Value, .polynomial = {0, 0, 1}, .scale = -1},
              .bound_lipschitz_constant =
                  [](const FunctionCallBounds& bounds) {
                    return bounds.value_norm + 1 / bounds.argument.get_mignitude();
                  },
          },
          .series = {
              .compute_leading_coefficients =
                  [](const Scalar& x) {
                    const Number y = Number::enclose_rounded_value(Scalar(1.0) / x);
                    return NumberPair{y, -(y * y)};
                  },
              .compute_next_coefficient = [](const Number& /*x*/, Coefficients c,
                                             double /*j*/) { return -(c.back() * c[0]); },
              .bound_remainder = bound_remainder_by_ratio<Scalar>,
              .bound_derivative =
                  [](const Series& /*series*/, const Interval& range) {
                    const double x = range.get_mignitude();
                    return inflate_bound(inflate_bound(1 / x) / x);
                  },
          },
      },
      Row{
          .definition = {
              .function = Sqrt,
              .name = "sqrt",
              .allows_spaced_call = true,
              .domain = {.lower = 0, .is_closed = true},
              .evaluate_double = [](double x) { return std::sqrt(x); },
              .evaluate_mpfr = mpfr_sqrt,
              .enclose_image = enclose_increasing_image,
              .derivative = {.operand = Value, .outer_functions = {Reciprocal}, .scale = 0.5},
              .bound_lipschitz_constant =
                  [](const FunctionCallBounds& bounds) {
                    return 0.5 / std::max(0.0, bounds.value.get_lower()) /
                           std::sqrt(bounds.argument.get_mignitude());
                  },
          },
          .series = {
              .compute_leading_coefficients =
                  [](const Scalar& x) {
                    Number y;
                    if constexpr (std::is_same_v<Scalar, double>) {
                      y = Number::enclose_rounded_value(std::sqrt(x));
                    } else {
                      y = enclose_value(mpfr_sqrt, x);
                    }
                    return NumberPair{y, to_ball(0.5) / y};
                  },
              .compute_next_coefficient =
                  [](const Number& x, Coefficients c, double j) {
                    return c.back() * to_ball(1.5 - j) / (to_ball(j) * x);
                  },
              .bound_remainder = bound_remainder_by_ratio<Scalar>,
              .bound_derivative =
                  [](const Series& /*series*/, const Interval& range) {
                    return inflate_bound(0.5 / std::sqrt(range.get_mignitude()));
                  },
          },
      },
      Row{
          .definition = {
              .function = Exp,
              .name = "exp",
              .allows_spaced_call = true,
              .is_positive = true,
              .evaluate_double = [](double x) { return std::exp(x); },
              .evaluate_mpfr = mpfr_exp,
              .enclose_image = enclose_increasing_image,
              .derivative = {.operand = Value},
              .bound_lipschitz_constant = [](const FunctionCallBounds& /*bounds*/) { return 1.0; },
          },
          .series = {
              .compute_leading_coefficients =
                  [](const Scalar& x) {
                    const Number y = enclose_value(mpfr_exp, x);
                    return NumberPair{y, y};
                  },
              .compute_next_coefficient = [](const Number& /*x*/, Coefficients c,
                                             double j) { return c.back() / to_ball(j); },
              .bound_remainder =
                  [](Series& series, int first, double radius) {
                    const double coefficient = series.get_coefficient(first).bound_magnitude();
                    return bound_monomial(coefficient * bound_exp(radius), first, radius);
                  },
              .bound_derivative =
                  [](const Series& series, const Interval& range) {
                    const double offset =
                        std::max(0.0, (range - series.enclose_center()).get_upper());
                    return inflate_bound(series.bound_leading_coefficient(0) * bound_exp(offset));
                  },
          },
      },
      Row{
          .definition =
              {
                  .function = Log,
                  .name = "log",
                  .allows_spaced_call = true,
                  .domain = {.lower = 0},
                  .evaluate_double = [](double x) { return std::log(x); },
                  .evaluate_mpfr = mpfr_log,
                  .enclose_image = enclose_increasing_image,
                  .derivative = {.outer_functions = {Reciprocal}},
              },
          .series = {
              .compute_leading_coefficients =
                  [](const Scalar& x) {
                    return NumberPair{enclose_value(mpfr_log, x),
                                      Number::enclose_rounded_value(Scalar(1.0) / x)};
                  },
              .compute_next_coefficient =
                  [](const Number& /*x*/, Coefficients c, double j) {
                    return c.back() * to_ball(1 - j) * c[1] / to_ball(j);
                  },
              .bound_remainder = bound_remainder_by_ratio<Scalar>,
              .bound_derivative =
                  [](const Series& /*series*/, const Interval& range) {
                    return inflate_bound(1 / range.get_mignitude());
                  },
          },
      },
      Row{
          .definition = {
              .function = Sin,
              .name = "sin",
              .allows_spaced_call = true,
              .evaluate_double = [](double x) { return std::sin(x); },
              .evaluate_mpfr = mpfr_sin,
              .enclose_image =
                  [](MpfrFunction evaluate, const Interval& x) {
                    return enclose_sinusoid_image(evaluate, x, 0.5);
                  },
              .derivative = {.outer_functions = {Cos}},
              .is_sinusoid = true,
          },
          .series = make_sinusoid_rules(enclose_sin_cos<Scalar>),
      },
      Row{
          .definition = {
              .function = Cos,
              .name = "cos",
              .allows_spaced_call = true,
              .evaluate_double = [](double x) { return std::cos(x); },
              .evaluate_mpfr = mpfr_cos,
              .enclose_image =
                  [](MpfrFunction evaluate, const Interval& x) {
                    return enclose_sinusoid_image(evaluate, x, 0);
                  },
              .derivative = {.outer_functions = {Sin}, .scale = -1},
              .is_sinusoid = true,
              .antiderivative = Sin,
          },
          .series = make_sinusoid_rules([](const Scalar& x) {
            const auto [sine, cosine] = enclose_sin_cos(x);
            return NumberPair{cosine, -sine};
          }),
      },
      Row{
          .definition =
              {
                  .function = Atan,
                  .name = "atan",
                  .allows_spaced_call = true,
                  .evaluate_double = [](double x) { return std::atan(x); },
                  .evaluate_mpfr = mpfr_atan,
                  .enclose_image = enclose_increasing_image,
                  .derivative = {.polynomial = {1, 0, 1}, .outer_functions = {Reciprocal}},
              },
          .series = {
              .compute_leading_coefficients =
                  [](const Scalar& x) {
                    const Number square = Number{x, 0} * Number{x, 0};
                    return NumberPair{enclose_value(mpfr_atan, x),
                                      to_ball(1) / (to_ball(1) + square)};
                  },
              .compute_next_coefficient =
                  [](const Number& x, Coefficients c, double j) {
                    return (to_ball(2 * (j - 1)) * x * c.back() +
                            to_ball(j - 2) * c[c.size() - 2]) *
                           c[1] / to_ball(-j);
                  },
              .bound_remainder =
                  [](Series& series, int first, double radius) {
                    // Coefficient j about any x is at most 1/(j (1 + x²)^(j/2)).
                    const double distance =
                        round_sum_down(series.enclose_center().get_mignitude(), -radius);
                    return bound_monomial(1.0 / first, first,
                                          inflate_bound(radius / std::max(1.0, distance)));
                  },
              .bound_derivative =
                  [](const Series& /*series*/, const Interval& range) {
                    const double x = range.get_mignitude();
                    return inflate_bound(1 / (1 + x * x));
                  },
          },
      },
      Row{
          .definition = {
              .function = Tanh,
              .name = "tanh",
              .allows_spaced_call = true,
              .evaluate_double = [](double x) { return std::tanh(x); },
              .evaluate_mpfr = mpfr_tanh,
              .enclose_image = enclose_increasing_image,
              .derivative = {.operand = Value, .polynomial = {1, 0, -1}},
              .bound_lipschitz_constant =
                  [](const FunctionCallBounds& bounds) { return bounds.value_norm + 1; },
          },
          .series = {
              .compute_leading_coefficients =
                  [](const Scalar& x) {
                    const Number y = enclose_value(mpfr_tanh, x);
                    return NumberPair{y, to_ball(1) - y * y};
                  },
              .compute_next_coefficient =
                  [](const Number& /*x*/, Coefficients c, double j) {
                    Number square;
                    for (std::size_t i = 0; i < c.size(); ++i)
                      square = square + c[i] * c[c.size() - 1 - i];
                    return square / to_ball(-j);
                  },
              .bound_remainder =
                  [](Series& series, int first, double radius) {
                    // tanh z = Σ 1/(z - iπ(n + 1/2)) over all integers n, so coefficient k >= 1 is
                    // at most (π/2)·(2/π)^k at every real center.
                    const double uniform_bound =
                        bound_monomial(1.571, first, inflate_bound(radius / 1.57));
                    // Cauchy's estimate on discs of radius π/4 away from zero, on which
                    // |1 - |tanh|| <= 2/(e^(2 distance) - 1) <= 1/distance.
                    const double distance = round_sum_down(
                        round_sum_down(series.enclose_center().get_mignitude(), -radius), -0.8);
                    if (!(distance > 1)) return uniform_bound;
                    return std::min(uniform_bound, bound_monomial(1 / distance, first,
                                                                  inflate_bound(radius / 0.785)));
                  },
              .bound_derivative =
                  [](const Series& /*series*/, const Interval& range) {
                    const double x = range.get_mignitude();
                    return inflate_bound(1 / (1 + x * x * (1 + x * x / 3)));
                  },
          },
      },
      Row{
          .definition =
              {
                  .function = Asin,
                  .name = "asin",
                  .domain = {.lower = -1, .upper = 1, .is_closed = true},
                  .evaluate_double = [](double x) { return std::asin(x); },
                  .evaluate_mpfr = mpfr_asin,
                  .enclose_image = enclose_increasing_image,
                  .derivative = {.polynomial = {1, 0, -1}, .outer_functions = {Sqrt, Reciprocal}},
              },
          .series = {
              .compute_leading_coefficients =
                  [](const Scalar& x) {
                    // The factored form of w = 1 - x² has no cancellation near the endpoints. For
                    // its midpoint m, |√w - √m| <= |w - m|/√m.
                    const Number w = (to_ball(1) - Number{x, 0}) * (to_ball(1) + Number{x, 0});
                    Number root = enclose_value(mpfr_sqrt, w.midpoint);
                    root.radius =
                        inflate_bound(root.radius + w.radius / root.to_interval().get_mignitude());
                    return NumberPair{enclose_value(mpfr_asin, x), to_ball(1) / root};
                  },
              .compute_next_coefficient =
                  [](const Number& x, Coefficients c, double j) {
                    // From (1 - x²) y'' = x y', where c[1]² = 1/(1 - x²).
                    return (to_ball((j - 1) * (2 * j - 3)) * x * c.back() +
                            to_ball((j - 2) * (j - 2)) * c[c.size() - 2]) *
                           c[1] * c[1] / to_ball(j * (j - 1));
                  },
              .bound_remainder =
                  [](Series& series, int first, double radius) {
                    // The recurrence gives (1 - x²)|c[j]| <= 2|x||c[j-1]| + |c[j-2]|. If d <= 1 -
                    // |x|, then 2|x|d + d² <= 1 - x², so a bound on two successive |c[j]|·d^j holds
                    // for all later ones.
                    const double d = round_sum_down(1, -series.enclose_center().get_magnitude());
                    const double leading = series.get_coefficient(first).bound_magnitude();
                    const double next = series.get_coefficient(first + 1).bound_magnitude();
                    return bound_geometric_tail(std::max(leading, next * d), first, radius, d);
                  },
              .bound_derivative =
                  [](const Series& /*series*/, const Interval& range) {
                    const double x = range.get_magnitude();
                    return inflate_bound(1 / std::sqrt((1 - x) * (1 + x)));
                  },
          },
      },
  };
}

template <class Scalar>
inline constexpr auto function_table = make_function_table<Scalar>();

inline constexpr std::array quotient_table{
    QuotientDefinition{"tan", ElementaryFunction::Sin, ElementaryFunction::Cos},
};

}  // namespace reachflow
