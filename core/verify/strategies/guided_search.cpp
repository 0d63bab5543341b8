#include "core/verify/strategies/guided_search.h"

#include "core/falsify/falsifier.h"

namespace reachflow {

std::optional<Counterexample> search_counterexample_near_intersection(
    const Model& model, const FalsificationHints& hints, const GuidedSearchBudget& budget,
    const Deadline& deadline) {
  Falsifier falsifier(model, deadline);
  std::optional<Counterexample> found =
      falsifier.run_gradient_search(hints.times, budget.gradient / work_per_simulator_operation);
  if (!found && !hints.jump_numbers.empty()) {
    found = Falsifier(model, deadline, hints.jump_numbers)
                .run_mutation_search(budget.path / work_per_simulator_operation);
  }
  if (!found && budget.descent > 0)
    found = falsifier.run_descent_search(budget.descent / work_per_simulator_operation);
  if (!found && budget.mutation > 0)
    found = falsifier.run_mutation_search(budget.mutation / work_per_simulator_operation);
  return found;
}

}  // namespace reachflow
