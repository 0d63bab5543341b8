// Checks the operations of regridding against exact rational arithmetic.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "core/regrid/flow_step.h"
#include "core/regrid/grid.h"
#include "tests/support/exact_evaluation.h"

namespace reachflow::regrid {
namespace {

using testing::RandomSource;

Rational compute_exact_product(const Vector& a, const Vector& b) {
  Rational sum;
  for (int j = 0; j < max_dimension; ++j) sum += Rational(a[j]) * Rational(b[j]);
  return sum;
}

Vector draw_vector(RandomSource& random, int dimension, double center, double radius) {
  Vector vector{};
  for (int j = 0; j < dimension; ++j)
    vector[j] = center + random.draw_uniform_real(-radius, radius);
  return vector;
}

/// Returns the smallest polytope of `shape` that contains `points`.
Polytope make_point_hull(const PolytopeTemplate& shape, std::span<const Vector> points) {
  Polytope hull(shape.get_normals().size(), -infinity);
  for (std::size_t row = 0; row < hull.size(); ++row) {
    for (const Vector& point : points) {
      const Rational value = compute_exact_product(shape.get_normals()[row], point);
      hull[row] = std::max(hull[row], enclose_rational(value).get_upper());
    }
  }
  return hull;
}

bool contains_point_exactly(const PolytopeTemplate& shape, const Polytope& polytope,
                            const Vector& point) {
  return std::ranges::equal(shape.get_normals(), polytope,
                            [&](const Vector& normal, double offset) {
                              return compute_exact_product(normal, point) <= offset;
                            });
}

/// An expression over two axes and the time, with its value for a choice of its inputs.
struct ExactFunction {
  Expression expression;
  std::function<Rational(const TimedBox& point, RandomSource& random)> evaluate;
};

ExactFunction draw_function(RandomSource& random, int depth) {
  const int kind = random.draw_integer(0, depth == 0 ? 1 : 7);
  if (kind == 0) {
    const int axis = random.draw_bernoulli_flag(0.1) ? time_axis : random.draw_integer(0, 1);
    return {Expression::make_variable(axis), [=](const TimedBox& point, RandomSource&) {
              return Rational(point[axis].get_lower());
            }};
  }
  if (kind == 1) {
    const Rational lower =
        Rational(random.draw_integer(-20, 20)) / (random.draw_bernoulli_flag(0.5) ? 8 : 10);
    const Rational upper = lower + (random.draw_bernoulli_flag(0.3) ? 1 : 0);
    return {Expression::make_constant(RationalRange(lower, upper)),
            [=](const TimedBox&, RandomSource& inputs) {
              return inputs.draw_bernoulli_flag(0.5) ? lower : upper;
            }};
  }
  const ExactFunction a = draw_function(random, depth - 1);
  if (kind == 2) {
    const auto function = static_cast<ElementaryFunction>(
        random.draw_integer(0, static_cast<int>(function_table<double>.size()) - 1));
    return {Expression::make_call(function, a.expression),
            [=](const TimedBox& point, RandomSource& inputs) {
              return testing::evaluate_reference_value(function, a.evaluate(point, inputs));
            }};
  }
  if (kind == 3) {
    return {Expression::make_power(a.expression, 2),
            [=](const TimedBox& point, RandomSource& inputs) {
              const Rational base = a.evaluate(point, inputs);
              return Rational(base * base);
            }};
  }
  const ExactFunction b = draw_function(random, depth - 1);
  const bool is_sum = kind < 6;
  return {is_sum ? a.expression + b.expression : a.expression * b.expression,
          [=](const TimedBox& point, RandomSource& inputs) {
            const Rational left = a.evaluate(point, inputs);
            const Rational right = b.evaluate(point, inputs);
            return is_sum ? Rational(left + right) : Rational(left * right);
          }};
}

TEST(Regridding, RelaxationContainsTheExactValues) {
  RandomSource random(1);
  TapeRelaxer relaxer;
  int relaxed_count = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const ExactFunction function = draw_function(random, random.draw_integer(1, 3));
    // On a point, only rounding errors remain.
    const double width = trial % 3 == 0 ? 0 : std::exp2(random.draw_uniform_real(-12, 1));
    TimedBox box;
    for (const int axis : {0, 1, time_axis}) {
      const double lower = random.draw_uniform_real(-1, 2);
      box[axis] = {lower, lower + width};
    }
    const auto relaxation = relaxer.relax_tape(RelaxableTape({&function.expression, 1}), box);
    if (!relaxation) continue;
    ++relaxed_count;
    const AffineRelaxation& output = relaxation->outputs[0];
    for (int sample = 0; sample < 8; ++sample) {
      TimedBox point = box;
      for (Interval& side : point) side = random.draw_point(side);
      const auto apply_gradient = [&](const Vector& gradient) -> Rational {
        return compute_exact_product(gradient, make_centered_box(point).center) -
               compute_exact_product(gradient, relaxation->domain.center);
      };
      const Rational value = function.evaluate(point, random);
      ASSERT_LE(abs(value - output.value - apply_gradient(output.gradient)),
                output.error + apply_gradient(output.error_gradient))
          << "trial " << trial;
      ASSERT_LE(abs(value - relaxation->image.center[0]), relaxation->image.radius[0]);
    }
  }
  EXPECT_GT(relaxed_count, 3000);
}

// The exponential amplifies the rounding error of its argument beyond that of any other node.
TEST(Regridding, RelaxationAccountsForTheRoundingOfProducts) {
  RandomSource random(6);
  TapeRelaxer relaxer;
  for (int trial = 0; trial < 40; ++trial) {
    const int axis = trial % 2;
    const Expression output = Expression::make_call(
        ElementaryFunction::Exp, Expression::make_variable(0) * Expression::make_variable(axis));
    const Vector x = draw_vector(random, 2, 9, 1);
    const CenteredBox image = relaxer.relax_tape(RelaxableTape({&output, 1}), {x[0], x[1]})->image;
    const Rational value = testing::evaluate_reference_value(ElementaryFunction::Exp,
                                                             Rational(x[0]) * Rational(x[axis]));
    ASSERT_LE(abs(value - image.center[0]), image.radius[0]);
  }
}

TEST(Regridding, RelaxationRequiresTheDomainOfEachCall) {
  const Expression root =
      Expression::make_call(ElementaryFunction::Sqrt, Expression::make_variable(0));
  const Expression difference = root + -root;
  TapeRelaxer relaxer;
  EXPECT_TRUE(relaxer.relax_tape(RelaxableTape({&root, 1}), {Interval(0, 1)}));
  EXPECT_FALSE(relaxer.relax_tape(RelaxableTape({&difference, 1}), {Interval(-1e-9, 1)}));
}

TEST(Regridding, SupportIsValidAndTight) {
  RandomSource random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const int dimension = 1 + trial % max_dimension;
    const PolytopeTemplate shape(dimension, draw_vector(random, dimension, 1, 0.9), {});
    std::vector<Vector> points(random.draw_integer(1, 4));
    for (Vector& point : points) point = draw_vector(random, dimension, trial % 3 * 100, 1);
    const Polytope hull = make_point_hull(shape, points);
    const Vector direction = draw_vector(random, dimension, 0, 1);
    for (const Vector& point : points)
      ASSERT_LE(compute_exact_product(direction, point), shape.bound_support(hull, direction));
    for (std::size_t row = 0; row < hull.size(); ++row)
      ASSERT_NEAR(shape.bound_support(hull, shape.get_normals()[row]), hull[row], 1e-4);
  }
}

TEST(Regridding, SupportProvesEmptiness) {
  const Vector diagonal{1, 1};
  const PolytopeTemplate shape(2, {1, 1}, {&diagonal, 1});
  Polytope square = shape.make_polytope({Interval(0, 1), Interval(0, 1)});
  const std::size_t diagonal_row = 4;
  square[diagonal_row] = 0;
  EXPECT_GE(shape.bound_support(square, {1, 0}), 0);
  square[diagonal_row] = -0.01;
  EXPECT_EQ(shape.bound_support(square, {1, 0}), -infinity);
}

TEST(Regridding, TilesCoverEveryPiece) {
  RandomSource random(3);
  WorkerPool workers(1);
  const Grid grid{{-2, -2, -2}, {0.1, 0.3, 0.7}, 40};
  for (int trial = 0; trial < 30; ++trial) {
    const int dimension = 1 + trial % 3;
    const PolytopeTemplate shape(dimension, grid.tile_size, {});
    std::vector<std::vector<Vector>> point_sets(4, std::vector<Vector>(1 + trial % 4));
    std::vector<TilePolytope> pieces;
    for (std::vector<Vector>& points : point_sets) {
      for (Vector& point : points) {
        point = draw_vector(random, dimension, 0, 0.5);
        if (random.draw_bernoulli_flag(0.5)) point[0] = -2 + random.draw_integer(17, 23) * 0.1;
      }
      pieces.push_back({pieces.size() % 2, make_point_hull(shape, points)});
    }
    const auto regridded = regrid_polytopes(pieces, grid, shape, {}, workers);
    ASSERT_TRUE(regridded);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      for (const Vector& point : point_sets[i]) {
        EXPECT_TRUE(std::ranges::any_of(regridded->pieces, [&](const TilePolytope& piece) {
          return piece.mode == pieces[i].mode &&
                 contains_point_exactly(shape, piece.polytope, point);
        }));
      }
    }
  }
}

TEST(Regridding, APieceOutsideTheGridIsAFailure) {
  WorkerPool workers(1);
  const Grid grid{{0}, {1}, 4};
  const PolytopeTemplate shape(1, grid.tile_size, {});
  for (const Interval& side : {Interval(-0.1, 1), Interval(3, 4.1), Interval::make_entire_line()}) {
    const TilePolytope piece{0, shape.make_polytope({side})};
    EXPECT_TRUE(regrid_polytopes({&piece, 1}, grid, shape, {}, workers) ==
                std::unexpected(GridFailure::OutsideGrid));
  }
}

// With steps this long, every term of the time discretization matters.
TEST(Regridding, StepBoundsTheExactSolutionOfALinearInclusion) {
  RandomSource random(4);
  TapeRelaxer relaxer;
  int validated_count = 0;
  for (int trial = 0; trial < 500; ++trial) {
    // x' = a·x + b, where a is an input in every other trial. Its extreme solutions are positive.
    const Rational lower = Rational(random.draw_integer(1, 16)) / 16 * (trial % 4 < 2 ? 1 : -1);
    const RationalRange rate(lower, lower + Rational(trial % 2) / 64);
    const Rational drift = Rational(random.draw_integer(0, 16)) / 8 - lower;
    const Expression derivative = Expression::make_constant(rate) * Expression::make_variable(0) +
                                  Expression::make_constant(drift);
    const GridMode mode{{}, RelaxableTape({&derivative, 1}), {}, {}, {}};
    const double duration = std::exp2(-random.draw_integer(1, trial % 5 == 0 ? 30 : 3));
    const Interval start(1, 1 + random.draw_uniform_real(0, 0.5));
    const auto step = FlowStep::validate_step(mode, {start}, duration, {}, relaxer);
    if (!step) continue;
    ++validated_count;
    for (const double sign : {1.0, -1.0}) {
      LinearBound bound{{sign}, 0};
      step->run_back_substitution({&bound, 1});
      const Rational& a = sign > 0 ? rate.hi : rate.lo;
      const Rational x = random.draw_point(start);
      const Rational growth =
          testing::evaluate_reference_value(ElementaryFunction::Exp, a * duration);
      const Rational end = (x + drift / a) * growth - drift / a;
      const Rational excess = bound.direction[0] * x + bound.offset - sign * end;
      ASSERT_GE(excess, 0) << "trial " << trial;
      ASSERT_LE(excess, std::pow(duration, 3) + 1e-12) << "trial " << trial;
      ASSERT_TRUE(testing::contains_rational(step->get_tube()[0], end));
    }
  }
  EXPECT_GT(validated_count, 400);
}

TEST(Regridding, StepIsExactForATripleIntegrator) {
  const std::array derivatives{Expression::make_variable(1), Expression::make_variable(2),
                               Expression::make_constant(RationalRange(-1, 1))};
  const GridMode mode{{}, RelaxableTape(derivatives), {}, {}, {}};
  TapeRelaxer relaxer;
  const auto step = FlowStep::validate_step(mode, {}, 0.5, {{}, {1, 1, 1}}, relaxer);
  ASSERT_TRUE(step);
  LinearBound bound{{1, 0, -1}, 0};
  step->run_back_substitution({&bound, 1});
  // From the origin, the input -1 maximizes x[0] - x[2], which is then t - t³/6.
  EXPECT_GE(bound.offset, Rational(23, 48));
  EXPECT_LE(bound.offset, 23.0 / 48 + 1e-8);
}

}  // namespace
}  // namespace reachflow::regrid
