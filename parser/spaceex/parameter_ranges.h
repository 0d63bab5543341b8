#pragma once

#include "core/model/tape.h"
#include "parser/spaceex/formulas.h"

namespace reachflow::spaceex {

/// Interval evaluation of expressions over the parameters of a system.
class ParameterRanges {
 public:
  /// The value of a parameter may reference the preceding elements of `parameters`.
  explicit ParameterRanges(const syntax::Bindings& parameters);

  /// Returns 1 or -1 if `expr` has that sign for all values of the parameters, and otherwise 0.
  int get_sign(const Expr& expr) const;

 private:
  /// Returns (-∞, ∞) if `expr` contains a name that is not a parameter.
  Interval enclose_value(const Expr& expr) const;

  std::map<std::string_view, Interval> ranges_;
};

}  // namespace reachflow::spaceex
