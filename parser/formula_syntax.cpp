#include "parser/formula_syntax.h"

#include <fmt/core.h>

#include <ranges>

#include "parser/syntax_builder.h"

namespace reachflow::syntax {
namespace {

/// Returns the relations whose disjunction is the negation of `relation`.
std::vector<Relation> get_complement(Relation relation, const SourceRange& source_range) {
  switch (relation) {
    case Relation::LessEqual: return {Relation::Greater};
    case Relation::GreaterEqual: return {Relation::Less};
    case Relation::Less: return {Relation::GreaterEqual};
    case Relation::Greater: return {Relation::LessEqual};
    case Relation::Equal: return {Relation::Less, Relation::Greater};
    default: throw InputError(source_range, "an assignment cannot be negated");
  }
}

}  // namespace

ConjunctiveClause split_chain(Comparison chain) {
  if (chain.relations.size() == 1) return {append_item({}, std::move(chain)), {}};
  ConjunctiveClause clause;
  for (std::size_t i = 0; i < chain.relations.size(); ++i)
    clause.comparisons.push_back({{chain.sides[i], chain.sides[i + 1]}, {chain.relations[i]}});
  return clause;
}

ConjunctiveClause expand_tuple_assignment(std::vector<Expr> left, Relation relation,
                                          const SourceRange& sign, std::vector<Expr> right) {
  if (relation != Relation::Assign && sign.get_text() != "=")
    throw InputError(sign, "vectors can only be assigned, as in (x, y) := (0, 1)");
  if (left.size() != right.size())
    throw InputError(sign, fmt::format("the tuple assignment has {} variables but {} values",
                                       left.size(), right.size()));
  ConjunctiveClause clause;
  for (auto&& [variable, value] : std::views::zip(left, right))
    clause.comparisons.push_back({{std::move(variable), std::move(value)}, {Relation::Assign}});
  return clause;
}

Formula conjoin_formulas(const SourceRange& source_range, Formula left, const Formula& right) {
  if (left.size() * right.size() > limits::max_alternative_count)
    throw InputError(
        source_range,
        fmt::format("the number of clauses in the disjunctive normal form exceeds the limit of {}",
                    limits::max_alternative_count));
  Formula conjunction;
  for (ConjunctiveClause& first : left) {
    if (right.empty()) break;
    // The last use moves the clause, so that a long conjunction takes linear time.
    conjunction.insert(conjunction.end(), right.size() - 1, first);
    conjunction.push_back(std::move(first));
    for (std::size_t i = 0; i < right.size(); ++i) {
      ConjunctiveClause& clause = conjunction[conjunction.size() - right.size() + i];
      append_items(clause.comparisons, right[i].comparisons);
      append_items(clause.locations, right[i].locations);
    }
  }
  return conjunction;
}

Formula negate_formula(const SourceRange& source_range, const Formula& formula) {
  Formula negation(1);
  for (const ConjunctiveClause& clause : formula) {
    Formula alternatives;
    for (const Comparison& comparison : clause.comparisons) {
      for (const Relation relation : get_complement(comparison.relations.front(), source_range))
        alternatives.emplace_back().comparisons.push_back({comparison.sides, {relation}});
    }
    for (const auto& [instance, location, is_equal] : clause.locations)
      alternatives.emplace_back().locations.push_back({instance, location, !is_equal});
    negation = conjoin_formulas(source_range, std::move(negation), alternatives);
  }
  return negation;
}

}  // namespace reachflow::syntax
