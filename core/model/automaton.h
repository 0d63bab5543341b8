#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/constraint.h"
#include "core/model/initial_set.h"
#include "core/model/mode_id.h"

namespace reachflow {

/// With n variables, index n + i denotes the primed variable i: its derivative in a mode, and its
/// new value in a jump. If the expression for variable i is that primed variable itself, only the
/// relation constrains it.
struct Mode {
  std::string name;  ///< Empty in a continuous model.
  std::vector<Expression> derivatives;
  Conjunction invariant;
  Conjunction flow_relation = {};  ///< Over x and x'.
  bool is_urgent = false;          ///< If true, time cannot elapse.
};

/// How the states that take a jump are merged into one set.
struct AggregationSettings {
  bool uses_parallelotope = true;                     ///< If false, a box.
  std::vector<std::vector<double>> template_normals;  ///< Facet normals from the model text.
};

struct Jump {
  int number = 0;  ///< 1-based, and unique among the jumps from one mode.
  ModeId target{};
  Conjunction guard;
  std::vector<Expression> reset;
  AggregationSettings aggregation;
  Conjunction reset_relation = {};  ///< Over x and x'.
  std::string label = {};
  bool is_urgent = false;  ///< Stops time while `guard` holds, which must be closed.
};

/// The interface through which engines read a hybrid system. Modes are accessed by id only, so an
/// implementation may construct them on demand. All methods are thread-safe, and returned
/// references are valid for the lifetime of the automaton.
class Automaton {
 public:
  virtual ~Automaton() = default;

  virtual std::span<const InitialSet> get_initial_sets() const = 0;
  virtual const Mode& get_mode(ModeId id) const = 0;
  virtual std::span<const Jump> get_outgoing_jumps(ModeId id) const = 0;

  /// Returns the mode whose `Mode::name` is `name`.
  virtual std::optional<ModeId> find_mode(std::string_view name) const = 0;
  /// Returns all modes of a single automaton, and none of a product of several, whose number of
  /// modes is exponential.
  virtual std::vector<ModeId> list_modes() const = 0;
};

}  // namespace reachflow
