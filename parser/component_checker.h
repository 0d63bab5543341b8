#pragma once

#include <functional>

#include "core/model/system.h"
#include "parser/declarations.h"
#include "parser/scope.h"

namespace reachflow {

/// Semantic analysis of the modes and jumps of one automaton. Throws InputError on invalid input.
class ComponentChecker {
 public:
  /// Checks the settings of a mode and returns their `Location::accuracy_index`.
  using LocalAccuracyChecker = std::function<std::size_t(const syntax::Settings&)>;

  /// All variables of `system` must be declared. Named inputs are numbered from `first_signal`.
  ComponentChecker(Scope scope, const System& system, const HiddenVariables& hidden,
                   int first_signal);

  Component check_automaton(const syntax::AutomatonBody& body,
                            const LocalAccuracyChecker& accuracy);
  /// Returns the single-mode component of a continuous model.
  Component check_continuous_system(const syntax::Ode& ode);
  /// Encodes `map` as a jump forced by a clock, which is the last variable and the only one with a
  /// nonzero derivative.
  Component check_map(const syntax::Jump& map);

  /// Returns an exclusive upper bound on the indices of the named inputs so far.
  int get_signal_count() const { return signal_count_; }

 private:
  UpdateRelation check_flow(const syntax::Ode& ode);
  Edge check_edge(const syntax::Jump& jump) const;

  Scope scope_;
  const System& system_;
  const HiddenVariables& hidden_;
  int first_signal_;
  int signal_count_;
  Scope primed_scope_;
};

}  // namespace reachflow
