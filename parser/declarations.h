#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/model/specification.h"
#include "core/model/system.h"
#include "parser/check_network.h"

namespace reachflow {

/// Declares the state variables of `body`. `prefix` is empty, or qualifies the names of an
/// automaton.
void declare_states(Scope& scope, const syntax::AutomatonBody& body, std::string_view prefix,
                    System& system);

/// The hidden variables that ODE blocks can reference.
struct HiddenVariables {
  std::map<std::string_view, Expression> constants;
  std::optional<int> clock;  ///< The clock of `ltv ode`.
};

/// The names that a model declares: states, parameters and hidden variables. Throws InputError on
/// an invalid declaration.
class Declarations {
 public:
  /// Appends the variables of `tree` to `system`, whose `kind` must be set. `parameter_sources` are
  /// the texts of `--par`. All arguments must outlive this object.
  Declarations(const syntax::Model& tree, const std::deque<Source>& parameter_sources,
               System& system, DiagnosticNotes& notes);
  Declarations(const Declarations&) = delete;
  Declarations& operator=(const Declarations&) = delete;

  /// Declares the clock that `bounds.local_horizon` needs, if any, and bounds the clock of `ltv
  /// ode`. Requires that `System::saved_start` is set.
  void add_time_bounds(const RunBounds& bounds);

  /// Returns the top-level scope, in which local states have qualified names.
  const Scope& get_scope() const { return scope_; }
  /// Returns an empty span unless the model is a network.
  std::span<const NetworkMember> get_members() const { return members_; }
  const HiddenVariables& get_hidden_variables() const { return hidden_; }
  std::span<const RationalRange> get_hidden_initial_ranges() const {
    return hidden_initial_ranges_;
  }

 private:
  void declare_qualified_states(const NetworkMember& member);
  void reject_redeclaration(std::string_view qualified_name, const SourceRange& source_range) const;
  void override_parameters(const std::string& prefix, const syntax::Bindings& bindings,
                           bool has_priority = true);
  void declare_parameters(Scope& scope, const std::string& prefix,
                          const syntax::Bindings& bindings);
  Expression check_parameter(const Scope& scope, std::string_view name, const syntax::Expr& expr);
  void declare_inputs();
  Expression add_hidden_variable(std::string_view name, const RationalRange& initial_range);

  const syntax::Model& tree_;
  System& system_;
  Scope scope_;
  std::vector<NetworkMember> members_;
  std::deque<std::string> local_names_;                         ///< `scope_` references these.
  std::map<std::string, syntax::Binding> parameter_overrides_;  ///< Those not yet declared.
  std::vector<RationalRange> hidden_initial_ranges_;
  HiddenVariables hidden_;
};

}  // namespace reachflow
