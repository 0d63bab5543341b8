#include "parser/ambiguity_resolver.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <utility>

#include "parser/characters.h"

namespace reachflow {
namespace {

using syntax::Expr;

SourceRange join_source_ranges(const SourceRange& first, const SourceRange& last) {
  return {first.source, first.begin, last.end};
}

std::string_view get_text_between(const SourceRange& first, const SourceRange& second) {
  return SourceRange{first.source, first.end, second.begin}.get_text();
}

bool is_space(char byte) { return std::isspace(static_cast<unsigned char>(byte)) != 0; }

Expr::Kind get_unsigned_kind(const Expr& expr) {
  return expr.kind == Expr::Kind::Negation ? expr.operands.front().kind : expr.kind;
}

/// The + or - between two terms of a sum, and the layout of the adjacent whitespace.
struct AdditiveOperator {
  SourceRange source_range;
  bool starts_line = false;
  bool is_unary_like = false;  ///< Preceded by whitespace, and followed by none.
  bool has_wide_gap = false;   ///< Preceded by a tab or by several spaces.
};

AdditiveOperator find_additive_operator(const Expr& previous, const Expr& term) {
  const std::string_view gap = get_text_between(previous.source_range, term.source_range);
  std::size_t offset = gap.find_first_of("+-#");
  while (gap[offset] == '#') offset = gap.find_first_of("+-#", gap.find_first_of("\r\n", offset));
  const auto begin = static_cast<std::uint32_t>(previous.source_range.end + offset);
  return {{term.source_range.source, begin, begin + 1},
          gap.find_first_of("\r\n") < offset,
          offset > 0 && offset + 1 == gap.size(),
          offset > 1 || gap.front() == '\t'};
}

/// True if the chain `a first b second c` is monotonic, as intentional chains are.
bool is_monotonic(syntax::Relation first, syntax::Relation second) {
  const auto get_direction = [](syntax::Relation relation) {
    using enum syntax::Relation;
    return relation == LessEqual || relation == Less         ? 1
           : relation == GreaterEqual || relation == Greater ? -1
                                                             : 0;
  };
  return get_direction(first) == get_direction(second);
}

/// Checks necessary conditions for some version of Flow* to accept `model`.
bool has_flowstar_form(const syntax::Model& model) {
  using enum syntax::Setting::Kind;
  const auto is_given = [&](syntax::Setting::Kind kind) {
    return std::ranges::contains(model.settings, kind, &syntax::Setting::kind);
  };
  return model.automata.empty() &&
         std::ranges::all_of(std::array{Steps, Time, Remainder, Plot, Orders, Precision, Print},
                             is_given);
}

}  // namespace

AmbiguityResolver::AmbiguityResolver(const syntax::Model& model, DiagnosticNotes& notes)
    : notes_(notes) {
  const auto add_parameters = [&](const syntax::AutomatonBody& body) {
    for (const auto& [name, value] : body.parameters) {
      // An interval parameter is a hidden variable.
      if (value.kind != Expr::Kind::Range && !has_variables(value))
        parameters_.insert(name.get_text());
    }
  };
  add_parameters(model);
  std::ranges::for_each(model.automata, add_parameters);
  // A parameter of one automaton may have the same name as a state variable of another.
  for (const syntax::Automaton& automaton : model.automata) {
    for (const syntax::Lexeme& name : automaton.variables) parameters_.erase(name.get_text());
  }
}

void AmbiguityResolver::resolve_model(syntax::Model& model) {
  const CompatibleDialect tool = model.dialect == syntax::Dialect::HyPro ? CompatibleDialect::HyPro
                                 : has_flowstar_form(model) ? CompatibleDialect::Flowstar
                                                            : CompatibleDialect::None;
  resolve_body(model, tool);
  for (syntax::Automaton& automaton : model.automata) resolve_body(automaton, tool);
  for (syntax::Ode& ode : model.odes) resolve_ode(ode, tool);
  for (syntax::Jump& map : model.maps) resolve_comparisons(map.reset, PolynomialSide::None, tool);
  for (syntax::SetBlock& block : model.unsafe) resolve_block(block, PolynomialSide::Left, tool);
}

void AmbiguityResolver::resolve_flow_header(syntax::FlowHeader& header) {
  resolve_body(header.model, CompatibleDialect::Flowstar);
  for (syntax::SetBlock& block : header.model.unsafe)
    resolve_block(block, PolynomialSide::Left, CompatibleDialect::Flowstar);
}

void AmbiguityResolver::resolve_unsafe_block(syntax::SetBlock& block) {
  resolve_block(block, PolynomialSide::None, CompatibleDialect::None);
}

void AmbiguityResolver::resolve_parameters(const syntax::Bindings& parameters) {
  for (const syntax::Binding& parameter : parameters)
    check_expression(parameter.value, CompatibleDialect::None);
}

void AmbiguityResolver::resolve_body(syntax::AutomatonBody& body, CompatibleDialect tool) {
  resolve_parameters(body.parameters);
  for (syntax::Mode& mode : body.modes) {
    if (mode.ode) resolve_ode(*mode.ode, tool);
    resolve_comparisons(mode.invariant, PolynomialSide::Left, tool);
  }
  for (syntax::Jump& jump : body.jumps) {
    resolve_comparisons(jump.guard, PolynomialSide::Left, tool);
    resolve_comparisons(jump.reset, PolynomialSide::Right, tool);
  }
  for (syntax::SetBlock& block : body.initial) resolve_block(block, PolynomialSide::None, tool);
}

/// Whether Flow* accepts `ode` is decided from its header alone, not from the rest of the file.
void AmbiguityResolver::resolve_ode(syntax::Ode& ode, CompatibleDialect tool) {
  if (tool != CompatibleDialect::HyPro)
    tool = ode.scheme.get_text() == "ode" ? CompatibleDialect::None : CompatibleDialect::Flowstar;
  resolve_comparisons(ode.equations, PolynomialSide::Right, tool);
}

void AmbiguityResolver::resolve_block(syntax::SetBlock& block, PolynomialSide polynomial,
                                      CompatibleDialect tool) {
  const auto resolve_set = [&](syntax::SetEntry& set) {
    resolve_comparisons(set.comparisons, set.model_variables ? PolynomialSide::Right : polynomial,
                        tool);
  };
  resolve_set(block.unbraced);
  std::ranges::for_each(block.sets, resolve_set);
}

void AmbiguityResolver::resolve_comparisons(syntax::Comparisons& comparisons,
                                            PolynomialSide polynomial, CompatibleDialect tool) {
  const auto get_tool_at = [&](PolynomialSide side) {
    return tool == CompatibleDialect::HyPro || side == polynomial ? tool : CompatibleDialect::None;
  };
  for (const auto& [first, second] : comparisons | std::views::pairwise)
    check_juxtaposition(first, second, get_tool_at(PolynomialSide::Left));
  for (syntax::Comparison& chain : std::exchange(comparisons, {}))
    split_chain(std::move(chain), get_tool_at(PolynomialSide::Left), comparisons);
  for (const syntax::Comparison& comparison : comparisons) {
    for (const auto& [index, side] : std::views::enumerate(comparison.sides))
      check_expression(side,
                       get_tool_at(index == 0 ? PolynomialSide::Left : PolynomialSide::Right));
  }
}

void AmbiguityResolver::split_chain(syntax::Comparison chain, CompatibleDialect tool,
                                    syntax::Comparisons& result) {
  result.emplace_back();
  for (std::size_t i = 0; i < chain.sides.size(); ++i) {
    Expr& side = chain.sides[i];
    const bool has_next = i < chain.relations.size();
    if (i > 0 && has_next &&
        is_constraint_boundary(result.back(), side, chain.relations[i], chain.sides[i + 1], tool)) {
      side.source_range.begin =
          find_additive_operator(side.operands[0], side.operands[1]).source_range.begin;
      result.back().sides.push_back(std::move(side.operands.front()));
      side.operands.erase(side.operands.begin());
      result.emplace_back();
    }
    result.back().sides.push_back(std::move(side));
    if (has_next) result.back().relations.push_back(chain.relations[i]);
  }
}

/// True if a new constraint begins after the first term of `middle`, the last side of `previous`.
bool AmbiguityResolver::is_constraint_boundary(const syntax::Comparison& previous,
                                               const Expr& middle, syntax::Relation relation,
                                               const Expr& right, CompatibleDialect tool) {
  if (middle.kind != Expr::Kind::Sum) return false;
  const Expr& left = previous.sides.back();
  const bool is_left_variable = has_variables(left);
  const bool is_chain_like = is_monotonic(previous.relations.back(), relation);
  for (std::size_t i = 1; i < middle.operands.size(); ++i) {
    const Expr& term = middle.operands[i];
    const AdditiveOperator sign = find_additive_operator(middle.operands[i - 1], term);
    const bool is_minus = term.kind == Expr::Kind::Subtrahend;
    // With a constant on the left, `0 <= x - y <= 1` is unambiguously a chain.
    const bool may_begin_constraint =
        is_minus ? is_left_variable || sign.is_unary_like : sign.is_unary_like && sign.has_wide_gap;
    if (!sign.starts_line && !may_begin_constraint) continue;

    // Flow* ends a constraint after one constant token on the right-hand side.
    const bool is_flowstar_split =
        i == 1 && is_minus && is_left_variable && is_constant_token(middle.operands.front());
    if (is_flowstar_split &&
        (sign.starts_line || (sign.is_unary_like && (sign.has_wide_gap || !is_chain_like))))
      return true;
    const std::string constraints = fmt::format(
        "the two constraints {} and {}",
        quote_text(join_source_ranges(left.source_range, middle.operands[i - 1].source_range)),
        quote_text(join_source_ranges(sign.source_range, right.source_range)));
    if (is_flowstar_split && (sign.is_unary_like || tool != CompatibleDialect::None)) {
      add_note(sign.source_range, fmt::format("parsed as {}, not as one chain", constraints));
      return true;
    }
    throw InputError(
        sign.source_range,
        fmt::format("ambiguous constraint boundary: this may be {}, or the chain {}; insert & "
                    "between the constraints, or parentheses around {}",
                    constraints,
                    quote_text(join_source_ranges(left.source_range, right.source_range)),
                    quote_text(middle.source_range)));
  }
  return false;
}

/// Detects a missing operator that splits one constraint in two, as in `0 <= 2x <= 3`.
void AmbiguityResolver::check_juxtaposition(const syntax::Comparison& first,
                                            const syntax::Comparison& second,
                                            CompatibleDialect tool) {
  if (first.sides.empty() || second.sides.empty()) return;
  const Expr& left = first.sides[first.sides.size() - 2];
  const Expr& end = first.sides.back();
  const Expr& start = second.sides.front();
  const std::string_view gap = get_text_between(end.source_range, start.source_range);
  const bool is_adjacent = gap.empty() && !end.source_range.get_text().ends_with(']');
  const bool compares_numbers = gap.find_first_not_of(" \t") == std::string_view::npos &&
                                get_unsigned_kind(left) == Expr::Kind::Number &&
                                get_unsigned_kind(end) == Expr::Kind::Number;
  if (!is_adjacent && !compares_numbers) return;
  const std::string constraints =
      fmt::format("the two constraints {} and {}",
                  quote_text(join_source_ranges(left.source_range, end.source_range)),
                  quote_text(join_source_ranges(start.source_range, second.sides[1].source_range)));
  if (tool != CompatibleDialect::None && !compares_numbers)
    return add_note(start.source_range, fmt::format("parsed as {}, not as a product", constraints));
  throw InputError(
      start.source_range,
      fmt::format("ambiguous juxtaposition: this may be {}, or a product; insert & or * before {}",
                  constraints, quote_text(start.source_range)));
}

void AmbiguityResolver::check_expression(const Expr& expr, CompatibleDialect tool) {
  if (expr.kind == Expr::Kind::Power) check_power(expr, tool);
  if (expr.kind == Expr::Kind::Negation) add_negated_power_note(expr);
  if (expr.kind == Expr::Kind::Sum) {
    for (const auto& [previous, term] : expr.operands | std::views::pairwise)
      check_plus_minus(previous, term, tool);
  }
  for (const Expr& operand : expr.operands) check_expression(operand, tool);
}

void AmbiguityResolver::check_power(const Expr& power, CompatibleDialect tool) {
  const Expr& inner = power.operands[0];
  if (inner.kind != Expr::Kind::Power) return;
  const std::string base = abbreviate_text(inner.operands[0].source_range);
  const std::string first = abbreviate_text(inner.operands[1].source_range);
  const std::string second = abbreviate_text(power.operands[1].source_range);
  if (tool == CompatibleDialect::Flowstar && inner.operands[1].kind == Expr::Kind::Number &&
      power.operands[1].kind == Expr::Kind::Number) {
    return add_note(power.source_range, fmt::format("{0}^{1}^{2} means ({0}^{1})^{2}, as in Flow*",
                                                    base, first, second));
  }
  throw InputError(
      power.source_range,
      fmt::format(
          "ambiguous power: {0}^{1}^{2} may mean ({0}^{1})^{2} or {0}^({1}^{2}); add parentheses",
          base, first, second));
}

void AmbiguityResolver::check_plus_minus(const Expr& previous, const Expr& term,
                                         CompatibleDialect tool) {
  const std::string_view text = term.source_range.get_text();
  if (term.kind == Expr::Kind::Subtrahend || !text.starts_with('-') ||
      term.source_range.source->text[term.source_range.begin - 1] != '+')
    return;
  // Generated models contain `x+-3*y` for a negative coefficient; tolerances do not have that form.
  const bool is_spaced = is_space(text[1]);
  if (!is_spaced && term.kind == Expr::Kind::Product) return;
  const SourceRange sign{term.source_range.source, term.source_range.begin - 1,
                         term.source_range.begin + 1};
  const std::string center = abbreviate_text(previous.source_range);
  const std::string radius = abbreviate_text({sign.source, sign.end, term.source_range.end});
  if (tool != CompatibleDialect::None) {
    return add_note(sign,
                    fmt::format("{0} +- {1} means {0} - {1}, not an interval", center, radius));
  }
  throw InputError(sign,
                   fmt::format("ambiguous operator: {0} +- {1} may mean the interval {0} + [-{1}, "
                               "{1}] or the difference {0} - {1}; write one of these forms",
                               center, radius));
}

/// Flow* treats a minus sign directly before a digit as part of the number.
void AmbiguityResolver::add_negated_power_note(const Expr& negation) {
  const Expr& power = negation.operands.front();
  if (power.kind != Expr::Kind::Power || power.operands[0].kind != Expr::Kind::Number ||
      power.source_range.begin != negation.source_range.begin + 1)
    return;
  add_note(negation.source_range,
           fmt::format("-{0} means -({0}); Flow* includes the sign in the base",
                       abbreviate_text(power.source_range)));
}

bool AmbiguityResolver::has_variables(const Expr& expr) const {
  if (expr.kind == Expr::Kind::Name) return !parameters_.contains(expr.source_range.get_text());
  // The first operand of a call is the function name.
  return std::ranges::any_of(
      expr.operands | std::views::drop(expr.kind == Expr::Kind::Call ? 1 : 0),
      [&](const Expr& operand) { return has_variables(operand); });
}

bool AmbiguityResolver::is_constant_token(const Expr& expr) const {
  const Expr::Kind kind = get_unsigned_kind(expr);
  return kind == Expr::Kind::Number || (kind == Expr::Kind::Name && !has_variables(expr));
}

void AmbiguityResolver::add_note(const SourceRange& source_range, std::string_view text) {
  // Computing a line number takes time linear in the file size.
  constexpr int max_note_count = 20;
  ++note_count_;
  if (note_count_ <= max_note_count)
    notes_.push_back(fmt::format("line {}: {}", source_range.get_line_number(), text));
  if (note_count_ == max_note_count + 1)
    notes_.emplace_back(fmt::format("further notes on ambiguous text are omitted; the limit is {}",
                                    max_note_count));
}

}  // namespace reachflow
