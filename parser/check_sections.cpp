#include "parser/check_sections.h"

namespace reachflow {

void check_sections(const syntax::Model& tree, bool has_initial_override) {
  if (tree.variables.empty() && tree.automata.empty())
    throw InputError(tree.source_range, "`state var` is missing");
  const std::size_t max_map_count = tree.is_discrete ? 1 : 0;
  if (tree.maps.size() > max_map_count)
    throw InputError(tree.maps[max_map_count].source,
                     "`map` is allowed only in a `discrete reachability` model, and only once");
  if (tree.is_discrete && (tree.maps.empty() || !tree.odes.empty()))
    throw InputError(tree.source_range,
                     "a discrete model requires a `map { x' := ... }`, and allows no ODE block");
  const std::size_t max_ode_count = tree.is_hybrid ? 0 : 1;
  if (tree.odes.size() > max_ode_count) {
    throw InputError(tree.odes[max_ode_count].scheme,
                     tree.is_hybrid ? "an ODE block of a hybrid model must be inside a mode"
                                    : "a continuous model allows only one ODE block");
  }
  if (!tree.is_hybrid && !(tree.modes.empty() && tree.jumps.empty() && tree.automata.empty()))
    throw InputError(tree.modes.empty() ? tree.source_range : tree.modes.front().name,
                     "modes, jumps and automata require `hybrid reachability`");
  if (!tree.automata.empty() && !(tree.modes.empty() && tree.jumps.empty()))
    throw InputError(tree.automata.front().name,
                     "in a network, all modes and jumps must be inside an `automaton`");
  if (tree.odes.empty() && tree.modes.empty() && tree.automata.empty() && !tree.is_discrete) {
    throw InputError(tree.source_range,
                     tree.is_hybrid ? "`modes` is missing or empty"
                                    : "the ODE block is missing; add `nonpoly ode { ... }`");
  }
  if (tree.initial.empty() && tree.automata.empty() && !has_initial_override)
    throw InputError(tree.source_range, "`init` is missing");
}

}  // namespace reachflow
