#include "core/backward/relaxation_graph.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/backward/heuristics/hints.h"

namespace reachflow {
namespace {

std::vector<int> list_tape_operands(const Tape& tape, int index) {
  std::vector<int> operands = tape.nodes[index].operands;
  for (const Tape::Term& term : tape.nodes[index].terms) {
    if (term.node != tape.get_constant_node()) operands.push_back(term.node);
  }
  return operands;
}

/// Converts the nodes of a tape on demand.
class GraphBuilder {
 public:
  using Node = RelaxationGraph::Node;
  using enum RelaxationGraph::NodeKind;

  GraphBuilder(std::span<const Expression> outputs, int variable_count,
               std::vector<LinearForm>& forms)
      : graph_{.tape = compile_tape(outputs, variable_count),
               .nodes = std::vector<Node>(variable_count),
               .outputs = {}},
        forms_(forms),
        imported_nodes_(get_tape().value_node_count) {
    for (int i = 0; i < get_tape().value_node_count; ++i) bases_.push_back(find_base(i));
    // An output is undefined wherever one of these is, even if it has cancelled.
    for (const int call : get_tape().restricted_calls | std::views::join) import_node(call);
  }

  const Tape& get_tape() const { return graph_.tape; }
  RelaxationGraph release_graph() { return std::move(graph_); }

  /// Returns `combination` as a sum that is not yet in the graph.
  Node make_sum(const Tape::LinearCombination& combination) {
    Node sum{.kind = Sum};
    for (const Tape::Term& term : combination) {
      if (term.node == get_tape().get_constant_node()) {
        sum.constant += term.enclosure;
      } else if (is_input_coefficient_suggested(term.enclosure)) {
        const RelaxationGraph::AffinePiece piece{Interval::make_entire_line(), term.enclosure, 0};
        sum.terms.emplace_back(add_piecewise_node(import_node(term.node), {piece}), 1, 1);
      } else {
        sum.terms.emplace_back(import_node(term.node), term.enclosure.get_midpoint(),
                               term.enclosure);
      }
    }
    return sum;
  }

  /// Returns `sum` with a form for its terms in variables, if there are several.
  Node attach_form(Node sum) {
    LinearForm form;
    for (const RelaxationGraph::Term& term : sum.terms) {
      if (term.node < get_tape().variable_count) form.emplace_back(term.node, term.coefficient);
    }
    if (form.size() < 2) return sum;
    const auto is_same_form = [&](const LinearForm& other) {
      return std::ranges::equal(form, other, [](const LinearTerm& a, const LinearTerm& b) {
        return a.axis == b.axis && a.coefficient == b.coefficient;
      });
    };
    sum.form = std::ranges::find_if(forms_, is_same_form) - forms_.begin();
    if (sum.form == forms_.size()) forms_.push_back(std::move(form));
    return sum;
  }

  int add_operand_sum(const Tape::LinearCombination& combination) {
    return append_node(attach_form(make_sum(combination)));
  }
  int add_product(int a, int b) { return append_node({.kind = Product, .operands = {a, b}}); }
  int add_piecewise_node(int operand, std::vector<RelaxationGraph::AffinePiece> pieces) {
    return append_node(
        {.kind = Piecewise, .operands = {operand, operand}, .pieces = std::move(pieces)});
  }
  void add_output(int index, Node sum) {
    graph_.outputs.emplace_back(index, append_node(std::move(sum)));
  }

 private:
  /// Returns the earliest tape node of which node `index` is a function without inputs.
  int find_base(int index) const {
    const std::vector<int> operands = list_tape_operands(get_tape(), index);
    if (operands.empty() ||
        std::ranges::any_of(get_tape().nodes[index].terms, is_input_coefficient_suggested,
                            &Tape::Term::enclosure))
      return index;
    const int base = bases_[operands.front()];
    const auto has_same_base = [&](int operand) { return bases_[operand] == base; };
    return std::ranges::all_of(operands, has_same_base) ? base : index;
  }

  /// Returns the tape nodes on the paths from the base of node `index` to that node.
  std::vector<int> list_program(int index) const {
    std::set<int> program{index};
    for (auto iterator = program.find(index); *iterator != bases_[index]; --iterator)
      program.insert_range(list_tape_operands(get_tape(), *iterator));
    return {program.begin(), program.end()};
  }

  int import_node(int index) {
    if (index < get_tape().variable_count) return index;
    if (!imported_nodes_[index]) imported_nodes_[index] = convert_node(index);
    return *imported_nodes_[index];
  }

  int convert_node(int index) {
    if (index == get_tape().get_constant_node()) return append_node({.kind = Sum, .constant = 1});
    const Tape::Node& node = get_tape().nodes[index];
    std::vector<int> program = list_program(index);
    if (node.kind == Tape::NodeKind::Sum && program.size() <= 2) return add_operand_sum(node.terms);
    if (program.size() == 1) {
      const int left = import_node(node.operands[0]);
      return add_product(left, import_node(node.operands[1]));
    }
    const int base = import_node(program.front());
    return append_node(
        {.kind = Univariate, .operands = {base, base}, .program = std::move(program)});
  }

  int append_node(Node node) {
    graph_.term_count += node.kind == Sum ? node.terms.size() : node.operands.size();
    graph_.nodes.push_back(std::move(node));
    return static_cast<int>(graph_.nodes.size()) - 1;
  }

  RelaxationGraph graph_;
  std::vector<LinearForm>& forms_;
  std::vector<int> bases_;                          ///< By tape node: the result of `find_base`.
  std::vector<std::optional<int>> imported_nodes_;  ///< By tape node.
};

/// Merges jumps. The outputs of the tape are the resets of all jumps, and then the values of the
/// constraints of all guards.
class JumpMerger {
 public:
  JumpMerger(std::span<const Jump* const> jumps, std::vector<LinearForm>& forms)
      : jumps_(jumps),
        variable_count_(static_cast<int>(jumps.front()->reset.size())),
        builder_(list_expressions(jumps), variable_count_, forms) {}

  RelaxationGraph make_graph() {
    for (int variable = 0; variable < variable_count_; ++variable) add_reset(variable);
    return builder_.release_graph();
  }

 private:
  using Combination = Tape::LinearCombination;
  using AffinePiece = RelaxationGraph::AffinePiece;

  static std::vector<Expression> list_expressions(std::span<const Jump* const> jumps) {
    std::vector<Expression> expressions;
    for (const Jump* const jump : jumps) expressions.append_range(jump->reset);
    for (const Jump* const jump : jumps)
      expressions.append_range(jump->guard | std::views::transform(&Constraint::value));
    return expressions;
  }

  static bool is_same_term(const Tape::Term& a, const Tape::Term& b) {
    return a.node == b.node && a.coefficient.lo == b.coefficient.lo &&
           a.coefficient.hi == b.coefficient.hi;
  }

  std::span<const Combination> get_guard_values() const {
    return std::span(builder_.get_tape().outputs).subspan(jumps_.size() * variable_count_);
  }

  /// Returns the terms of `combination` other than the constant, and the constant.
  std::pair<Combination, Interval> split_constant(Combination combination) const {
    const auto iterator =
        std::ranges::find(combination, builder_.get_tape().get_constant_node(), &Tape::Term::node);
    if (iterator == combination.end()) return {std::move(combination), 0};
    const Interval constant = iterator->enclosure;
    combination.erase(iterator);
    return {std::move(combination), constant};
  }

  /// Returns `combination` as an affine function of `selector`, which has no constant term.
  std::optional<AffinePiece> express_combination_by_selector(const Combination& combination,
                                                             const Combination& selector) const {
    const auto [terms, constant] = split_constant(combination);
    if (terms.empty()) return AffinePiece{Interval::make_entire_line(), 0, constant};
    if (terms.size() != selector.size()) return std::nullopt;
    std::optional<Rational> slope;
    for (const auto& [a, b] : std::views::zip(terms, selector)) {
      if (a.node != b.node || !a.coefficient.is_point() || !b.coefficient.is_point() ||
          b.coefficient.lo == 0)
        return std::nullopt;
      const Rational ratio = a.coefficient.lo / b.coefficient.lo;
      if (slope.value_or(ratio) != ratio) return std::nullopt;
      slope = ratio;
    }
    return AffinePiece{Interval::make_entire_line(), enclose_rational(*slope), constant};
  }

  /// By jump: contains the values of `selector` at which its guard holds.
  Box enclose_domains(const Combination& selector) const {
    Box domains;
    auto value = get_guard_values().begin();
    for (const Jump* const jump : jumps_) {
      Interval& domain = domains.emplace_back(Interval::make_entire_line());
      for (const Constraint& constraint : jump->guard) {
        if (const std::optional<AffinePiece> line =
                express_combination_by_selector(*value++, selector)) {
          domain = intersect_enclosures(
              domain, (enclose_constraint_bounds(constraint) - line->offset) / line->slope);
        }
      }
    }
    return domains;
  }

  /// Returns the guard expression that best separates the jumps and expresses `differences`.
  Combination choose_selector(std::span<const Combination> differences) const {
    Combination best;
    std::pair<bool, std::ptrdiff_t> best_score(false, -1);
    for (const Combination& value : get_guard_values()) {
      Combination selector = split_constant(value).first;
      const Box domains = enclose_domains(selector);
      const std::pair score(
          std::ranges::count(domains, domains.front()) < std::ssize(domains),
          std::ranges::count_if(differences, [&](const Combination& difference) {
            return express_combination_by_selector(difference, selector).has_value();
          }));
      if (score <= best_score) continue;
      best_score = score;
      best = std::move(selector);
    }
    return best;
  }

  void add_reset(int variable) {
    std::vector<Combination> differences;
    for (std::size_t j = 0; j < jumps_.size(); ++j)
      differences.push_back(builder_.get_tape().outputs[j * variable_count_ + variable]);
    Combination common;
    for (const Tape::Term& term : Combination(differences.front())) {
      const auto is_term = [&](const Tape::Term& other) { return is_same_term(term, other); };
      const auto has_term = [&](const Combination& c) { return std::ranges::any_of(c, is_term); };
      if (!std::ranges::all_of(differences, has_term)) continue;
      common.push_back(term);
      for (Combination& difference : differences) std::erase_if(difference, is_term);
    }
    RelaxationGraph::Node sum = builder_.make_sum(common);
    if (!std::ranges::all_of(differences, &Combination::empty)) add_differences(differences, sum);
    builder_.add_output(variable, std::move(sum));
  }

  /// Adds terms to `sum` that may equal `differences[j]` wherever the guard of jump j holds.
  void add_differences(std::span<const Combination> differences, RelaxationGraph::Node& sum) {
    const Combination selector = choose_selector(differences);
    const Box domains = enclose_domains(selector);
    const int selector_node = builder_.add_operand_sum(selector);
    std::vector<AffinePiece> pieces;
    for (std::size_t j = 0; j < differences.size(); ++j) {
      const std::optional<AffinePiece> line =
          express_combination_by_selector(differences[j], selector);
      pieces.emplace_back(domains[j], line ? line->slope : 0, line ? line->offset : 0);
      if (line) continue;
      std::vector<AffinePiece> indicator;
      for (std::size_t k = 0; k < domains.size(); ++k)
        indicator.emplace_back(domains[k], 0, k == j ? 1 : 0);
      const int factor = builder_.add_piecewise_node(selector_node, std::move(indicator));
      sum.terms.emplace_back(builder_.add_product(factor, builder_.add_operand_sum(differences[j])),
                             1, 1);
    }
    sum.terms.emplace_back(builder_.add_piecewise_node(selector_node, std::move(pieces)), 1, 1);
  }

  std::span<const Jump* const> jumps_;
  int variable_count_;
  GraphBuilder builder_;
};

}  // namespace

Interval enclose_constraint_bounds(const Constraint& constraint) {
  return {constraint.lower ? enclose_rational(*constraint.lower).get_lower() : -infinity,
          constraint.upper ? enclose_rational(*constraint.upper).get_upper() : infinity};
}

RelaxationGraph make_flow_graph(std::span<const Expression> derivatives,
                                std::vector<LinearForm>& forms) {
  GraphBuilder builder(derivatives, static_cast<int>(derivatives.size()), forms);
  for (const auto& [index, output] : std::views::enumerate(builder.get_tape().outputs)) {
    if (!output.empty()) builder.add_output(static_cast<int>(index), builder.make_sum(output));
  }
  return builder.release_graph();
}

RelaxationGraph make_jump_graph(std::span<const Jump* const> jumps,
                                std::vector<LinearForm>& forms) {
  return JumpMerger(jumps, forms).make_graph();
}

RelaxationGraph make_value_graph(const Expression& value, int variable_count,
                                 std::vector<LinearForm>& forms) {
  GraphBuilder builder({&value, 1}, variable_count, forms);
  builder.add_output(0, builder.attach_form(builder.make_sum(builder.get_tape().outputs[0])));
  return builder.release_graph();
}

}  // namespace reachflow
