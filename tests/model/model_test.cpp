#include "core/model/model.h"

#include <gmock/gmock.h>

#include <stdexcept>

#include "core/model/transforms/flatten.h"
#include "core/model/transforms/restart.h"
#include "tests/support/analysis.h"

namespace reachflow::testing {
namespace {

/// Returns a network of two automata with two locations each. The unsafe regions have distinct
/// lower bounds, and the locations with their own settings have distinct cutoffs.
Model make_two_switch_model() {
  return parse_test_model(R"(hybrid reachability { state var x
    setting { time 1  max jumps 2  cutoff 1e-9 }
    automaton a {
      modes { low { ode { } }  high { setting { cutoff 1e-6 } ode { } } }
      jumps { low -> high }  init { low { } } }
    automaton b {
      modes { low { ode { } }  high { setting { cutoff 1e-3 } ode { } } }
      jumps { low -> high }  init { low { } } }
    init { x = 0 } }
    unsafe { b.high { x >= 1 }  { x >= 2 }  a.high & b.low { x >= 3 } })")
      .model;
}

ModeId get_named_mode(const Model& model, std::string_view name) {
  return model.system.automaton->find_mode(name).value();
}

std::vector<Rational> list_unsafe_lower_bounds(const Model& model, ModeId mode) {
  std::vector<Rational> bounds;
  for (const Conjunction& conjunction : model.specification.get_unsafe_set(mode))
    bounds.push_back(conjunction.front().lower.value());
  return bounds;
}

TEST(UnsafeSetSelection, ReturnsRegionsOfModeInDeclarationOrder) {
  const Model model = make_two_switch_model();
  const auto list_bounds = [&](std::string_view name) {
    return list_unsafe_lower_bounds(model, get_named_mode(model, name));
  };
  EXPECT_EQ(list_bounds("a.low.b.low"), std::vector<Rational>({Rational(2)}));
  EXPECT_EQ(list_bounds("a.high.b.low"), std::vector<Rational>({Rational(2), Rational(3)}));
  EXPECT_EQ(list_bounds("a.high.b.high"), std::vector<Rational>({Rational(1), Rational(2)}));
}

TEST(UnsafeSetSelection, FollowsModeIdsOfReplacedNetwork) {
  Model model = make_two_switch_model();
  Network network = *model.system.network;
  network.components.front().locations.emplace_back().name = "added";
  model.set_network(std::move(network), {});
  EXPECT_EQ(list_unsafe_lower_bounds(model, get_named_mode(model, "a.low.b.high")),
            std::vector<Rational>({Rational(1), Rational(2)}));
  EXPECT_EQ(list_unsafe_lower_bounds(model, get_named_mode(model, "a.added.b.low")),
            std::vector<Rational>({Rational(2)}));
}

TEST(AccuracySelection, PrefersSettingsOfFirstComponent) {
  Model model = make_two_switch_model();
  const auto get_cutoff = [&](std::string_view name) {
    return model.solver.get_accuracy(model.system, get_named_mode(model, name)).cutoff;
  };
  EXPECT_DOUBLE_EQ(get_cutoff("a.low.b.low").value(), 1e-9);
  EXPECT_DOUBLE_EQ(get_cutoff("a.low.b.high").value(), 1e-3);
  EXPECT_DOUBLE_EQ(get_cutoff("a.high.b.high").value(), 1e-6);
  model.solver = {};
  EXPECT_EQ(get_cutoff("a.high.b.high"), std::nullopt);
}

TEST(NetworkFlattening, PreservesUnsafeSetAndAccuracyOfEachMode) {
  const Model model = make_two_switch_model();
  const Model flattened = flatten_network(model, 4).value();
  const std::vector<ModeId> modes = flattened.system.automaton->list_modes();
  ASSERT_EQ(modes.size(), 4U);
  for (const ModeId mode : modes) {
    const ModeId original = get_named_mode(model, flattened.system.automaton->get_mode(mode).name);
    EXPECT_EQ(list_unsafe_lower_bounds(flattened, mode), list_unsafe_lower_bounds(model, original));
    EXPECT_EQ(flattened.solver.get_accuracy(flattened.system, mode).cutoff,
              model.solver.get_accuracy(model.system, original).cutoff);
  }
}

TEST(ModelPreconditions, RejectHorizonOfUnboundedModelAndForeignModeId) {
  Model model = make_two_switch_model();
  model.specification.bounds.horizon.reset();
  EXPECT_THROW(model.specification.bounds.get_horizon(), std::logic_error);
  EXPECT_EQ(replace_horizon(model, 2).specification.bounds.get_horizon(), 2);
  EXPECT_THROW(model.specification.get_unsafe_set(ModeId{4}), std::logic_error);
}

}  // namespace
}  // namespace reachflow::testing
