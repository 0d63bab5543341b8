#include "core/verify/strategies/registry.h"

#include <array>

#include "core/verify/strategies/abstraction_strategy.h"
#include "core/verify/strategies/backward_strategy.h"
#include "core/verify/strategies/bounding_strategy.h"
#include "core/verify/strategies/falsification_strategy.h"
#include "core/verify/strategies/flowpipe_strategy.h"
#include "core/verify/strategies/invariant_strategy.h"
#include "core/verify/strategies/regridding_strategy.h"
#include "core/verify/strategies/subdivision_strategy.h"

namespace reachflow {
namespace {

struct StrategyRegistration {
  StrategyFactory factory;
  bool is_in_plain_command = false;
};

constexpr auto strategy_registrations = std::to_array<StrategyRegistration>({
    {.factory = make_abstraction_strategy},
    {.factory = make_flowpipe_strategy, .is_in_plain_command = true},
    {.factory = make_polyhedral_strategy, .is_in_plain_command = true},
    {.factory = make_subdivision_strategy},
    {.factory = make_backward_strategy},
    {.factory =
         [](const auto& context) { return make_paving_strategy(context, ProofMethod::Flowpipe); }},
    {.factory =
         [](const auto& context) { return make_paving_strategy(context, ProofMethod::Paving); }},
    {.factory =
         [](const auto& context) {
           return make_paving_strategy(context, ProofMethod::Constraints);
         }},
    {.factory = make_falsification_strategy},
    {.factory = make_regridding_strategy},
    {.factory = make_bounding_strategy},
});

}  // namespace

std::vector<StrategyFactory> list_strategy_factories(PortfolioConfiguration::Command command) {
  std::vector<StrategyFactory> factories;
  for (const auto& [factory, is_in_plain_command] : strategy_registrations) {
    if (is_in_plain_command || command == PortfolioConfiguration::Command::Verify)
      factories.push_back(factory);
  }
  return factories;
}

}  // namespace reachflow
