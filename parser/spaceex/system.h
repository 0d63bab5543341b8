// A flattened SpaceEx system. All names are global identifiers of the model language.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "parser/spaceex/formulas.h"

namespace reachflow::spaceex {

struct Variable {
  syntax::Lexeme name;
  std::string path;  ///< The dotted name in the configuration.
  bool is_constant = false;
  bool is_controlled = false;  ///< By some instance.
};

/// A location of an instance.
struct Mode {
  syntax::Lexeme name;
  std::string original_name;
  Comparisons invariant = {};
  Comparisons flow = {};
  bool is_urgent = false;                   ///< The flow is false: time cannot elapse.
  std::vector<syntax::Lexeme> inputs = {};  ///< Names in the flow for signals in [-1, 1].
};

struct Transition {
  std::size_t source = 0;
  std::size_t target = 0;
  syntax::Lexeme label;  ///< Empty text if unlabeled.
  Comparisons guard = {};
  Comparisons assignment = {};
};

/// An instance of a base component, or the product of several.
struct Instance {
  syntax::Lexeme name;
  std::string path;
  std::vector<Mode> modes;
  std::vector<Transition> transitions;
  std::map<std::string_view, syntax::Lexeme> labels;
  NameSet controlled_variables;
};

using InstanceId = std::size_t;

struct StateSet {
  SourceRange source_range;
  std::map<InstanceId, std::size_t> modes;  ///< An absent instance may be in any mode.
  Comparisons constraints;
};

struct System {
  std::vector<Variable> variables;
  syntax::Bindings parameters;
  std::map<InstanceId, Instance> instances;
  std::vector<StateSet> initial_sets;  ///< Each fixes the mode of every instance.
  std::vector<StateSet> forbidden_sets;
};

/// Calls `visit` on every invariant, flow, guard and assignment of an Instance.
void visit_formulas(auto& instance, auto visit) {
  for (auto& mode : instance.modes) {
    visit(mode.invariant);
    visit(mode.flow);
  }
  for (auto& transition : instance.transitions) {
    visit(transition.guard);
    visit(transition.assignment);
  }
}

}  // namespace reachflow::spaceex
