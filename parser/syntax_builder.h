#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "parser/syntax.h"

namespace reachflow::syntax {

/// The syntax tree of one source, while the grammar actions build it.
class SyntaxBuilder {
 public:
  /// `listener` is required for a .flow file, and null for any other source.
  explicit SyntaxBuilder(SavedFlowListener* listener) : listener_(listener) {}

  SavedFlowListener& get_listener() const { return *listener_; }
  Model& get_model() { return header_.model; }
  FlowHeader& get_flow_header() { return header_; }
  Formula& get_formula() { return formula_; }

  void open_automaton(const Lexeme& name);
  void close_automaton() { is_in_automaton_ = false; }
  Automaton& get_current_automaton() { return get_model().automata.back(); }
  /// Returns the body of the open automaton, or else of the model.
  AutomatonBody& get_current_body() {
    return is_in_automaton_ ? static_cast<AutomatonBody&>(get_current_automaton()) : get_model();
  }
  /// Throws InputError at `clause` if the current body has no jump.
  Jump& get_last_jump(const SourceRange& clause);

  void record_hypro_construct(const SourceRange& construct);
  /// `number` is the token after `ode`, and may be empty.
  void check_ode_header(const Lexeme& scheme, const Lexeme& number);

  /// Returns the entry of `block` to which a constraint outside braces is added.
  SetEntry& get_unbraced_set(SetBlock& block, const SourceRange& source_range);
  SetEntry& add_braced_set(SetBlock& block, SetEntry set);
  void add_conjunction_sign(const SetBlock& block, const SourceRange& sign);

 private:
  SavedFlowListener* listener_;
  bool is_in_automaton_ = false;
  std::optional<SourceRange> conjunction_sign_;  ///< A pending `&` in a block.
  FlowHeader header_;
  Formula formula_;
};

/// Throws InputError unless `kind` is the text `time-inv` or `time-var`.
void add_inputs(Ode& ode, const Expr& kind, std::vector<Lexeme> names);
/// Throws InputError if `set` already has a `tm var` list.
void set_model_variables(SetEntry& set, std::vector<Lexeme> names);

template <class T>
std::vector<T> append_item(std::vector<T> list, T item) {
  list.push_back(std::move(item));
  return list;
}

template <class T>
void append_items(std::vector<T>& list, std::vector<T> items) {
  for (T& item : items) list.push_back(std::move(item));
}

}  // namespace reachflow::syntax
