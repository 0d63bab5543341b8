// The files in tests/certificate/released were saved by an earlier release. Never regenerate them.
#include "core/certificate/check_certificate.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <tuple>

#include "core/certificate/box_union.h"
#include "core/model/transforms/restart.h"
#include "parser/saved/certificate_reader.h"
#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace reachflow::testing {
namespace {

struct CertifiedModel {
  Model model;
  Certificate certificate;
};

/// Reads a released certificate, and its model with `extra_text` appended.
CertifiedModel read_released_proof(const std::string& name, const std::string& extra_text = "") {
  const std::string stem = "tests/certificate/released/" + name;
  Model model = parse_test_model(read_file(stem + ".model") + extra_text).model;
  Certificate certificate = read_certificate({stem, read_file(stem + ".certificate")}, model);
  return {std::move(model), std::move(certificate)};
}

CertificateCheckResult check_proof(const CertifiedModel& proof, int thread_count = 2) {
  WorkerPool workers(thread_count);
  return check_certificate(proof.model, proof.certificate, {}, workers);
}

void expect_valid_with_hints(CertifiedModel proof, AccuracyHints hints) {
  proof.certificate.settings.hints = std::move(hints);
  const CertificateCheckResult result = check_proof(proof);
  EXPECT_TRUE(result) << format_check_failure(result.error());
}

AccuracyHints scale_hints(AccuracyHints hints, int refinement_level, double step_factor,
                          double width_factor) {
  hints.refinement_level = refinement_level;
  hints.max_step_size *= step_factor;
  for (double& width : hints.cover_widths) width *= width_factor;
  for (std::vector<double>& direction : hints.directions) {
    for (double& component : direction) component /= width_factor;
  }
  return hints;
}

void expect_valid_with_scaled_hints(const CertifiedModel& proof, int refinement_level,
                                    double step_factor, double width_factor) {
  SCOPED_TRACE(fmt::format("{}: level {}, step size times {}, widths times {}",
                           get_method_name(proof.certificate.settings.method), refinement_level,
                           step_factor, width_factor));
  expect_valid_with_hints(proof, scale_hints(proof.certificate.settings.hints, refinement_level,
                                             step_factor, width_factor));
}

/// Returns the last state of a reference simulation up to `horizon`.
TrajectorySample simulate_final_state(const Model& model, double horizon, int seed) {
  Model bounded = replace_horizon(model, horizon);
  bounded.specification.bounds.max_jumps = 60;
  return simulate_reference_run(bounded, seed).back();
}

Box make_neighborhood(const TrajectorySample& sample) {
  Box box;
  for (const double value : sample.state)
    box.push_back(Interval::from_midpoint_radius(value, 1e-3));
  return box;
}

/// Returns `cells` without the interior of `hole` in `mode`.
std::vector<StateCell> subtract_box(const std::vector<StateCell>& cells, ModeId mode,
                                    const Box& hole) {
  std::vector<const Box*> holes;
  std::vector<StateCell> rest;
  for (const StateCell& cell : cells) {
    holes.assign(cell.mode == mode ? 1 : 0, &hole);
    visit_uncovered_parts(cell.box, holes, [&](const Box& part) {
      rest.push_back({cell.mode, part});
      return true;
    });
  }
  return rest;
}

TEST(ReleasedCertificate, HoldsAsSaved) {
  for (const char* const name : {"radiator", "limit_cycle", "heating", "fischer_3"})
    EXPECT_TRUE(check_proof(read_released_proof(name))) << name;
}

TEST(ReleasedCertificate, HoldsUnderAnyStepSizeAndCoverWidths) {
  const CertifiedModel proof = read_released_proof("radiator");
  for (const double step_factor : {0.5, 3.0, 30.0, 1e30}) {
    for (const double width_factor : {1e-30, 0.1, 10.0, 1e30})
      expect_valid_with_scaled_hints(proof, 0, step_factor, width_factor);
  }
  expect_valid_with_scaled_hints(read_released_proof("limit_cycle"), 1, 4, 8);
}

TEST(ReleasedCertificate, HoldsUnderAHigherRefinementLevel) {
  for (const int level : {1, 2})
    expect_valid_with_scaled_hints(read_released_proof("radiator"), level, 1, 1);
}

TEST(ReleasedCertificate, HoldsUnderAnyTemplateResolution) {
  for (const char* const name : {"heating", "fischer_3"}) {
    const CertifiedModel proof = read_released_proof(name);
    for (const int level : {0, 3}) {
      for (const double width_factor : {1e-6, 0.3, 7.0, 1e30})
        expect_valid_with_scaled_hints(proof, level, 1, width_factor);
    }
  }
}

TEST(ReleasedCertificate, HoldsUnderInvalidHints) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const char* const name : {"radiator", "limit_cycle", "heating", "fischer_3"}) {
    SCOPED_TRACE(name);
    expect_valid_with_hints(read_released_proof(name),
                            {.max_step_size = nan,
                             .refinement_level = -7,
                             .cover_widths = {-1},
                             .extra_depth = -1,
                             .directions = {{1}, {nan, 1, 1}, {infinity, 0, 0, 0}}});
  }
}

TEST(CertificateCheck, RejectsCellsThatOmitAStateAtACutPoint) {
  for (int seed = 0; seed < 3; ++seed) {
    RandomSource random(seed);
    CertifiedModel proof = read_released_proof("limit_cycle");
    const double time = random.draw_integer(1, 3) * proof.certificate.settings.duration;
    const TrajectorySample sample = simulate_final_state(proof.model, time, seed);
    ASSERT_NEAR(sample.time, time, 1e-6) << seed;
    proof.certificate.cells =
        subtract_box(proof.certificate.cells, sample.mode, make_neighborhood(sample));
    const CertificateCheckResult result = check_proof(proof);
    ASSERT_FALSE(result) << seed;
    EXPECT_EQ(result.error().kind, CheckFailure::Kind::NotInductive) << seed;
  }
}

TEST(CertificateCheck, RejectsAnUnsafeSetAroundAReachableState) {
  for (const char* const name : {"radiator", "limit_cycle", "heating", "fischer_3"}) {
    const Model model = read_released_proof(name).model;
    for (int seed = 0; seed < 2; ++seed) {
      RandomSource random(seed);
      const Box box =
          make_neighborhood(simulate_final_state(model, random.draw_uniform_real(1, 30), seed));
      std::string constraints;
      for (int i = 0; i < model.system.declared_count; ++i)
        constraints += fmt::format(" {} in [{}, {}]", model.system.variables[i], box[i].get_lower(),
                                   box[i].get_upper());
      CertifiedModel proof = read_released_proof(name, "unsafe {" + constraints + " }");
      AccuracyHints& hints = proof.certificate.settings.hints;
      hints = scale_hints(hints, 0, std::exp2(random.draw_integer(0, 2)),
                          std::exp2(random.draw_integer(-1, 1)));
      EXPECT_FALSE(check_proof(proof)) << name << constraints;
    }
  }
}

TEST(CertificateCheck, RejectsPolyhedraThatOmitTheTargetOfAJump) {
  const CertifiedModel complete = read_released_proof("heating");
  for (std::size_t i = 0; i < complete.certificate.cells.size(); ++i) {
    CertifiedModel proof = complete;
    const ModeId mode = complete.certificate.cells[i].mode;
    std::erase_if(proof.certificate.cells,
                  [&](const StateCell& cell) { return cell.mode == mode; });
    const CertificateCheckResult result = check_proof(proof);
    ASSERT_FALSE(result) << i;
    EXPECT_EQ(result.error().kind, CheckFailure::Kind::NotInductive) << i;
  }
}

TEST(CertificateCheck, ReportsTheFirstFailedSourceForAnyThreadCount) {
  CertifiedModel proof = read_released_proof("limit_cycle");
  const StateCell unsafe_cell{{}, {{0, 0.1}, {0, 0.1}}};
  proof.certificate.cells.insert(proof.certificate.cells.begin() + 4, 3, unsafe_cell);
  const CheckFailure expected{CheckFailure::Kind::UnsafeIntersection, {.index = 4}};
  for (const int thread_count : {1, 3})
    EXPECT_EQ(check_proof(proof, thread_count).error(), expected) << thread_count;
  EXPECT_EQ(format_check_failure(expected),
            "cell 5 is not proved safe: its reach tube intersects the unsafe set");
}

TEST(CertificateCheck, RejectsAnEmptyListOfCells) {
  for (const char* const name : {"limit_cycle", "heating"}) {
    CertifiedModel proof = read_released_proof(name);
    proof.certificate.cells.clear();
    const CheckFailure expected{CheckFailure::Kind::NotInductive, {.is_initial_set = true}};
    EXPECT_EQ(check_proof(proof).error(), expected) << name;
  }
}

TEST(CertificateCheck, ReportsATimeout) {
  const std::atomic<bool> is_interrupted = true;
  WorkerPool workers(1);
  for (const char* const name : {"radiator", "fischer_3"}) {
    const auto [model, certificate] = read_released_proof(name);
    const CertificateCheckResult result =
        check_certificate(model, certificate, {std::nullopt, &is_interrupted}, workers);
    ASSERT_FALSE(result) << name;
    EXPECT_EQ(result.error().kind, CheckFailure::Kind::Timeout) << name;
  }
}

TEST(CertificateCheck, RequiresAPositiveDuration) {
  CertifiedModel proof = read_released_proof("radiator");
  proof.certificate.settings.duration = 0;
  EXPECT_THROW(std::ignore = check_proof(proof), std::logic_error);
}

}  // namespace
}  // namespace reachflow::testing
