#pragma once

#include <string>

#include "core/model/model.h"

namespace reachflow {

/// Returns the automata of `model` in Graphviz's DOT language, with one cluster per automaton.
std::string format_graphviz(const Model& model);

}  // namespace reachflow
