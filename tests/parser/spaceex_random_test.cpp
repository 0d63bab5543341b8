// Random SpaceEx networks, against an independent implementation of their semantics.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <ranges>

#include "core/verify/decide.h"
#include "parser/spaceex/spaceex_reader.h"
#include "tests/support/analysis.h"
#include "tests/support/random.h"
#include "tests/support/spaceex_simulator.h"
#include "writers/model_writer.h"

namespace reachflow::testing {
namespace {

Model read_network(const sx::Network& network, const std::string& forbidden) {
  return read_spaceex({"m.xml", sx::format_xml(network)},
                      {"m.cfg", sx::format_configuration(network, forbidden)}, {})
      .model;
}

bool is_enclosed(const sx::NetworkState& state, const sx::Network& network,
                 const RecordedAnalysis& analysis) {
  const auto is_near = [](const Interval& range, double value) {
    constexpr double integration_error = 1e-2;
    return range.get_lower() - integration_error <= value &&
           value <= range.get_upper() + integration_error;
  };
  const Model& model = analysis.model;
  return std::ranges::any_of(analysis.segments, [&](const SegmentRecord& row) {
    if (row.jump_count > state.jump_count || !is_near(row.time, state.time)) return false;
    for (const auto& [name, value] : state.values) {
      if (!is_near(row.box.at(std::ranges::find(model.system.variables, name) -
                              model.system.variables.begin()),
                   value))
        return false;
    }
    // The mode of a single automaton has no prefix.
    return std::ranges::all_of(
        std::views::zip(network.components, state.locations), [&](auto pair) {
          const auto [component, index] = pair;
          return model.system.automaton->get_mode(row.mode).name.contains(fmt::format(
              "{}l{}", network.components.size() > 1 ? component.name + "." : "", index));
        });
  });
}

TEST(SpaceExRandom, EnclosuresAndVerdictsAgreeWithSimulation) {
  constexpr int network_count = 60;
  std::map<Verdict, int> verdict_counts;
  int enclosure_count = 0;
  for (int index = 0; index < network_count; ++index) {
    const int seed = (GTEST_FLAG_GET(random_seed) * network_count) + index;
    const sx::Network network = sx::generate_network(seed);
    SCOPED_TRACE(fmt::format("seed {}\n{}{}", seed, sx::format_xml(network),
                             sx::format_configuration(network, "")));
    const std::vector<sx::NetworkState> states = sx::simulate_network(network, seed);
    ASSERT_FALSE(states.empty());

    if (!network.is_phaver && !network.variables.contains("w")) {
      const RecordedAnalysis analysis =
          analyze_text(format_model(read_network(network, "")), {"fixed steps 0.25"});
      ASSERT_TRUE(analysis.report.completed);
      for (const sx::NetworkState& state : states)
        ASSERT_TRUE(is_enclosed(state, network, analysis))
            << "time " << state.time << ", x = " << state.values.at("x");
      ++enclosure_count;
    }

    // The simulation is exhaustive for locations and `r`, so it decides these properties.
    RandomSource random(seed);
    for (int query = 0; query < 3; ++query) {
      const int component = random.draw_integer(0, static_cast<int>(network.components.size()) - 1);
      const int location = query == 0 ? 0 : 1;
      const int value = query == 2 ? 0 : 1;
      const bool is_reachable = std::ranges::any_of(states, [&](const sx::NetworkState& state) {
        return state.locations[component] == location && state.values.at("r") == value;
      });
      const std::string forbidden =
          fmt::format("loc({}) == l{} & {} <= r <= {}", network.components[component].name,
                      location, value - 0.5, value + 0.5);
      const Deadline deadline(Deadline::Clock::now() + std::chrono::seconds(1), nullptr);
      const Verdict verdict =
          decide(read_network(network, forbidden), {{}, deadline}).report.verdict.value();
      EXPECT_NE(verdict, is_reachable ? Verdict::Safe : Verdict::Unsafe) << forbidden;
      ++verdict_counts[verdict];
    }
  }
  EXPECT_GE(enclosure_count, network_count / 4);
  EXPECT_GE(verdict_counts[Verdict::Safe], network_count / 2);
  EXPECT_GE(verdict_counts[Verdict::Unsafe], network_count / 4);
}

}  // namespace
}  // namespace reachflow::testing
