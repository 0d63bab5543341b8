// Detects text that the grammar parses in one way but that has a second plausible interpretation.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "parser/scope.h"

namespace reachflow {

/// Rejects ambiguous text with an InputError that states both interpretations. Text that Flow* or
/// HyPro accepts keeps that tool's interpretation instead, and a note is added.
///
/// Also splits `x >= 1 -y >= 0` into two comparisons, so every remaining comparison with more than
/// two sides is a chain.
class AmbiguityResolver {
 public:
  /// `model` provides the parameter names. `model` and `notes` must outlive this object.
  AmbiguityResolver(const syntax::Model& model, DiagnosticNotes& notes);

  /// For the text of a file.
  void resolve_model(syntax::Model& model);
  void resolve_flow_header(syntax::FlowHeader& header);
  // For the text of command-line options, which no other tool parses.
  void resolve_unsafe_block(syntax::SetBlock& block);
  void resolve_parameters(const syntax::Bindings& parameters);

 private:
  /// The external tool that accepts the text being resolved.
  enum class CompatibleDialect : std::uint8_t { None, Flowstar, HyPro };
  /// The side of a comparison on which Flow* accepts a polynomial; the other side is a single
  /// token.
  enum class PolynomialSide : std::uint8_t { None, Left, Right };

  void resolve_body(syntax::AutomatonBody& body, CompatibleDialect tool);
  void resolve_ode(syntax::Ode& ode, CompatibleDialect tool);
  void resolve_block(syntax::SetBlock& block, PolynomialSide polynomial, CompatibleDialect tool);
  void resolve_comparisons(syntax::Comparisons& comparisons, PolynomialSide polynomial,
                           CompatibleDialect tool);
  void split_chain(syntax::Comparison chain, CompatibleDialect tool, syntax::Comparisons& result);
  bool is_constraint_boundary(const syntax::Comparison& previous, const syntax::Expr& middle,
                              syntax::Relation relation, const syntax::Expr& right,
                              CompatibleDialect tool);
  void check_juxtaposition(const syntax::Comparison& first, const syntax::Comparison& second,
                           CompatibleDialect tool);
  void check_expression(const syntax::Expr& expr, CompatibleDialect tool);
  void check_power(const syntax::Expr& power, CompatibleDialect tool);
  void check_plus_minus(const syntax::Expr& previous, const syntax::Expr& term,
                        CompatibleDialect tool);
  void add_negated_power_note(const syntax::Expr& negation);
  bool has_variables(const syntax::Expr& expr) const;
  bool is_constant_token(const syntax::Expr& expr) const;
  void add_note(const SourceRange& source_range, std::string_view text);

  std::set<std::string_view> parameters_;
  DiagnosticNotes& notes_;
  int note_count_ = 0;
};

}  // namespace reachflow
