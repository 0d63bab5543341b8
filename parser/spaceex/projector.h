// Existential quantification of one variable, by substitution or Fourier-Motzkin elimination.
#pragma once

#include "parser/spaceex/formulas.h"
#include "parser/spaceex/parameter_ranges.h"

namespace reachflow::spaceex {

struct SymbolicBound {
  Expr value;
  bool is_strict = false;
};

/// The values that a conjunction allows for a variable, in terms of the other variables.
struct VariableSolution {
  std::optional<Expr> definition;  ///< If present, there are no bounds.
  std::vector<SymbolicBound> lower_bounds = {};
  std::vector<SymbolicBound> upper_bounds = {};
};

class Projector {
 public:
  /// A coefficient may contain `parameters`, if their values determine its sign.
  Projector(const syntax::Bindings& parameters, SourcePool& sources)
      : parameter_ranges_(parameters), sources_(sources) {}

  /// Removes from `conjunction` the first equation that can be solved for `name`, and returns the
  /// solution. The domain constraints of the solution replace the equation.
  std::optional<Expr> extract_definition(Comparisons& conjunction, std::string_view name) const;
  /// Replaces `conjunction` by a quantifier-free equivalent of ∃`name`: `conjunction`. Returns
  /// nullopt, and leaves it equivalent to its original value, if a constraint cannot be solved for
  /// `name` or if the result would exceed the limit on constraints.
  std::optional<VariableSolution> project_variable(Comparisons& conjunction, std::string_view name);
  void substitute_variable(std::string_view name, const Expr& value, Comparisons& conjunction);

 private:
  std::optional<Comparison> isolate_variable(const Comparison& comparison,
                                             std::string_view name) const;
  void add_domain_constraints(const Expr& expr, Comparisons& conjunction) const;
  void collect_terms(Comparison& comparison, std::string_view name);

  ParameterRanges parameter_ranges_;
  SourcePool& sources_;
  Substitution substitution_;
};

}  // namespace reachflow::spaceex
