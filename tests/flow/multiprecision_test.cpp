#include <gmock/gmock.h>
#include <gmpxx.h>

#include <array>
#include <vector>

#include "core/verify/decide.h"
#include "tests/support/analysis.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

/// Computes a reference solution with Taylor series of order 40 in GMP floats, with step size
/// 1/128.
std::array<mpf_class, 3> integrate_lorenz(int time) {
  constexpr int order = 40;
  constexpr int steps_per_unit = 128;
  const mpf_class zero(0, 320);
  std::vector<mpf_class> x(order + 1, zero);
  std::vector<mpf_class> y = x;
  std::vector<mpf_class> z = x;
  x[0] = y[0] = 15;
  z[0] = 36;
  for (int step = 0; step < steps_per_unit * time; ++step) {
    for (int k = 0; k < order; ++k) {
      mpf_class xz = zero;
      mpf_class xy = zero;
      for (int j = 0; j <= k; ++j) {
        xz += x[j] * z[k - j];
        xy += x[j] * y[k - j];
      }
      const int divisor = steps_per_unit * (k + 1);
      x[k + 1] = 10 * (y[k] - x[k]) / divisor;
      y[k + 1] = (28 * x[k] - xz - y[k]) / divisor;
      z[k + 1] = (xy - 8 * z[k] / 3) / divisor;
    }
    for (auto* const series : {&x, &y, &z}) {
      for (int k = 1; k <= order; ++k) series->front() += (*series)[k];
    }
  }
  return {x[0], y[0], z[0]};
}

std::string make_lorenz_model(const std::string& settings) {
  return make_continuous_model("x, y, z", "time 60 " + settings,
                               "x' = 10*(y - x)  y' = x*(28 - z) - y  z' = x*y - 8/3*z",
                               "x = 15  y = 15  z = 36");
}

TEST(Multiprecision, EnclosesAChaoticRunBeyondTheDoublePrecisionHorizon) {
  const Report report = analyze_text(make_lorenz_model("precision 256")).report;
  ASSERT_TRUE(report.final) << report.reason;
  const std::array<mpf_class, 3> expected = integrate_lorenz(60);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Interval& side = (*report.final)[i];
    EXPECT_LT(side.get_width(), 1e-6);
    EXPECT_TRUE(contains_rational(side, Rational(expected[i]))) << expected[i].get_d();
  }
}

TEST(Multiprecision, IsUsedByVerify) {
  const Model model =
      parse_test_model(make_lorenz_model("precision 256") + "unsafe { z >= 50 }", {"time 40"})
          .model;
  EXPECT_EQ(decide(model, {}).report.verdict, Verdict::Safe);
}

TEST(Multiprecision, DoesNotExceedTheConfiguredPrecision) {
  EXPECT_EQ(analyze_text(make_lorenz_model("precision 53")).report.completed, false);
}

}  // namespace
}  // namespace reachflow::testing
