// The syntax tree, before name resolution and semantic checks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "parser/source.h"

namespace reachflow::syntax {

/// An identifier or a number, represented by its source range.
using Lexeme = SourceRange;

struct Expr {
  enum class Kind : std::uint8_t {
    Number,
    Name,
    Primed,  ///< The operand is the name.
    Range,   ///< [a, b]
    Group,   ///< (a)
    Call,    ///< The function name, then the argument.
    Negation,
    Sum,
    Subtrahend,  ///< A term of a sum after a minus sign.
    Product,
    Divisor,  ///< A factor of a product after a slash.
    Power,
  };

  Kind kind = Kind::Number;
  int depth = 0;
  SourceRange source_range;
  std::vector<Expr> operands;
};

enum class Relation : std::uint8_t { LessEqual, GreaterEqual, Less, Greater, Equal, In, Assign };

/// `a <= b`, or a longer sequence such as `x >= 1 -y >= 0`, which AmbiguityResolver splits. A
/// comparison without sides is `false`.
struct Comparison {
  std::vector<Expr> sides;
  std::vector<Relation> relations;
};
using Comparisons = std::vector<Comparison>;

/// `name = value`, `name in value` or `name : value`.
struct Binding {
  Lexeme name;
  Expr value;
};
using Bindings = std::vector<Binding>;

/// One value for all variables, or one value per variable.
struct SettingValues {
  SourceRange source_range;
  std::optional<Expr> common;
  Bindings per_variable;
};

struct Setting {
  enum class Kind : std::uint8_t {
    Steps,
    Orders,
    Remainder,
    Cutoff,
    Precondition,
    Precision,
    Time,
    LocalTime,  ///< Bounds the time between jumps.
    MapSteps,
    MaxJumps,
    Plot,
    Output,
    Print,
    Foreign,  ///< Tunes an algorithm of another tool.
  };

  Kind kind = Kind::Time;
  SourceRange source_range;
  std::vector<Lexeme> lexemes;  ///< The keywords and names that select a variant.
  std::vector<SettingValues> values;
};
using Settings = std::vector<Setting>;

struct Ode {
  Lexeme scheme;
  std::vector<Lexeme> constant_inputs;
  std::vector<Lexeme> varying_inputs;
  Comparisons equations;
};

struct Mode {
  Lexeme name;
  Settings settings;
  std::optional<Ode> ode;
  Comparisons invariant;
  bool is_urgent = false;
};

struct Jump {
  Lexeme source;
  Lexeme target;
  Comparisons guard = {};
  Comparisons reset = {};
  bool uses_box_aggregation = false;
  std::vector<Bindings> normals = {};
  std::vector<Lexeme> labels = {};
  bool is_urgent = false;
};

/// The content of a pair of braces in `init` or `unsafe`, or a saved segment.
struct SetEntry {
  SourceRange source_range;
  std::vector<Lexeme> modes;                           ///< At most one for each automaton.
  std::optional<std::vector<Lexeme>> model_variables;  ///< `tm var`
  Comparisons comparisons;
  bool is_braced = true;  ///< False for constraints that follow a set in braces.
};

/// `at time T` and the subsequent flags, in the heading of an `init` block saved by an analysis.
struct InitBlockHeader {
  Expr time;
  std::vector<Lexeme> flags;
};

/// An `init` or `unsafe` block: the leading constraints outside braces, and the other entries.
struct SetBlock {
  SetEntry unbraced;
  std::vector<SetEntry> sets;
  std::optional<InitBlockHeader> saved = {};

  bool has_unbraced_entry() const {
    return !unbraced.comparisons.empty() || unbraced.model_variables;
  }
};

/// The sections of an automaton. A model without `automaton` blocks has the same sections.
struct AutomatonBody {
  std::vector<Lexeme> variables;
  Bindings parameters;
  std::vector<Lexeme> labels;
  std::vector<Mode> modes;
  std::vector<Jump> jumps;
  std::vector<SetBlock> initial;
};

struct Automaton : AutomatonBody {
  Lexeme name;
  std::optional<Lexeme> original;  ///< The automaton that this one copies, overriding `parameters`.
  std::optional<Lexeme> replaces;  ///< The automaton that this one abstracts.
  std::vector<Lexeme> assumed;
};

/// The tool whose semantics apply to a file. In HyPro and SpaceEx files the horizon bounds the time
/// between jumps, whether it is a `Time` or a `LocalTime` setting, and `--set 'time T'` replaces
/// it.
enum class Dialect : std::uint8_t { Flowstar, HyPro, SpaceEx };

struct Model : AutomatonBody {
  SourceRange source_range;
  Dialect dialect = Dialect::Flowstar;
  std::optional<SourceRange> hypro_construct;  ///< The first HyPro-only construct.
  bool is_hybrid = false;
  bool is_discrete = false;
  Settings settings;
  std::vector<Ode> odes;
  std::vector<Jump> maps;  ///< Resets; `source` and `target` are the keyword `map`.
  std::vector<Automaton> automata;
  std::vector<SetBlock> unsafe;
};

/// `loc(instance) == location`, or the same with `!=`.
struct LocationConstraint {
  std::optional<Lexeme> instance;
  Lexeme location;
  bool is_equal = true;
};

/// A conjunction in a SpaceEx file. Each comparison has two sides.
struct ConjunctiveClause {
  Comparisons comparisons;
  std::vector<LocationConstraint> locations;
};
/// A disjunction; with no clauses it is false.
using Formula = std::vector<ConjunctiveClause>;

/// One step of a computation path. The first step has only a mode.
struct PathStep {
  Lexeme mode;
  std::optional<Lexeme> jump;
  Expr time;
};

/// The part of a `.flow` file that precedes its segments.
struct FlowHeader {
  Model model;  ///< Variables, settings, invariants and unsafe set.
  std::vector<std::vector<PathStep>> paths;
  bool is_linear = false;
  std::vector<Lexeme> constant_inputs;
  std::vector<Lexeme> initial_variables;
  std::vector<SetEntry> initial_sets;
};

/// Receives a `.flow` file incrementally, because it may be too large for one syntax tree.
class SavedFlowListener {
 public:
  virtual ~SavedFlowListener() = default;

  /// Receives a `#:` line, which holds data that Flow*'s format cannot represent.
  virtual void handle_annotation(const SourceRange& line) = 0;
  virtual void handle_header(FlowHeader header) = 0;
  virtual void handle_flowpipe(const std::optional<Lexeme>& mode,
                               std::vector<Lexeme> model_variables) = 0;
  virtual void handle_segment(const SetEntry& segment) = 0;
};

}  // namespace reachflow::syntax
