#include "parser/syntax_builder.h"

#include <fmt/core.h>

#include "parser/characters.h"

namespace reachflow::syntax {
namespace {

InputError make_conjoined_entries_error(const SourceRange& sign) {
  return {sign,
          "ambiguous `&` next to braces: it may mean the intersection or the union of the entries; "
          "for the intersection enclose all constraints in one pair of braces, and for the union "
          "delete `&`"};
}

}  // namespace

void SyntaxBuilder::open_automaton(const Lexeme& name) {
  get_model().automata.emplace_back().name = name;
  is_in_automaton_ = true;
}

Jump& SyntaxBuilder::get_last_jump(const SourceRange& clause) {
  if (get_current_body().jumps.empty())
    throw InputError(clause,
                     fmt::format("expected SOURCE -> TARGET before {}", quote_text(clause)));
  return get_current_body().jumps.back();
}

void SyntaxBuilder::record_hypro_construct(const SourceRange& construct) {
  if (!get_model().hypro_construct) get_model().hypro_construct = construct;
}

void SyntaxBuilder::check_ode_header(const Lexeme& scheme, const Lexeme& number) {
  const bool is_numbered = !number.get_text().empty() && scheme.get_text() != "poly";
  if (is_numbered || scheme.get_text() == "nonlinear")
    record_hypro_construct({scheme.source, scheme.begin, number.end});
}

SetEntry& SyntaxBuilder::get_unbraced_set(SetBlock& block, const SourceRange& source_range) {
  conjunction_sign_.reset();
  if (block.sets.empty()) return block.unbraced;
  if (block.sets.back().is_braced) block.sets.push_back({source_range, {}, {}, {}, false});
  return block.sets.back();
}

SetEntry& SyntaxBuilder::add_braced_set(SetBlock& block, SetEntry set) {
  const bool has_entry = !block.unbraced.comparisons.empty() || !block.sets.empty();
  if (has_entry && conjunction_sign_) throw make_conjoined_entries_error(*conjunction_sign_);
  conjunction_sign_.reset();
  return block.sets.emplace_back(std::move(set));
}

void SyntaxBuilder::add_conjunction_sign(const SetBlock& block, const SourceRange& sign) {
  if (!block.sets.empty() && block.sets.back().is_braced) throw make_conjoined_entries_error(sign);
  conjunction_sign_ = sign;
}

void set_model_variables(SetEntry& set, std::vector<Lexeme> names) {
  if (set.model_variables)
    throw InputError(names.front(), "duplicate `tm var` in one set; enclose each set in braces");
  set.model_variables = std::move(names);
}

void add_inputs(Ode& ode, const Expr& kind, std::vector<Lexeme> names) {
  const auto is_keyword = [&](std::string_view second) {
    return kind.kind == Expr::Kind::Sum && kind.operands.size() == 2 &&
           kind.operands[0].source_range.get_text() == "time" &&
           kind.operands[1].source_range.get_text() == second;
  };
  if (!is_keyword("inv") && !is_keyword("var"))
    throw InputError(kind.source_range, "expected an equation, `time-inv` or `time-var`");
  append_items(is_keyword("inv") ? ode.constant_inputs : ode.varying_inputs, std::move(names));
}

}  // namespace reachflow::syntax
