#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/polyhedra/liveness_analysis.h"
#include "core/polyhedra/polyhedral_automaton.h"
#include "core/polyhedra/template_directions.h"
#include "core/support/memo_table.h"

namespace reachflow {

/// A subset of a mode over which the derivatives are enclosed by one polyhedron of rates.
struct HybridizationDomain {
  ModeId mode{};
  /// Bounds on the variables. They contain the box passed to `make_domain` with a positive margin,
  /// so a run needs positive time from that box to the boundary.
  Box domain_bounds;
  Polyhedron polyhedron;            ///< `domain_bounds` ∩ invariant.
  std::optional<Polyhedron> rates;  ///< Absent if only the template bounds time elapse.
};

/// The time elapse of `start` within one convex set in which no urgent guard holds.
struct TimeElapseSet {
  std::optional<std::size_t> predecessor;  ///< Index of the set that contains `start`.
  Polyhedron start;
  Polyhedron reach;  ///< Not empty.
  Box box;           ///< Bounding box of `reach`.
};

/// True if one of `elapse_sets` contains `states`, which `bounding_box` must contain.
bool is_subsumed_by(std::span<const TimeElapseSet> elapse_sets, const Polyhedron& states,
                    const Box& bounding_box);

/// Successor states, after `jump` or, if `jump` is null, on the boundary of the hybridization
/// domain.
struct PolyhedralState {
  ModeId mode{};
  const Jump* jump = nullptr;
  Polyhedron states;  ///< Not empty.
};

/// Computes time elapse and jump images of polyhedra: exactly where the model is linear, and
/// otherwise as supersets.
class PolyhedralPostOperator {
 public:
  /// The information that a successor state must preserve.
  enum class StateAbstraction : std::uint8_t {
    Safety,  ///< Only what can affect the unsafe set.
    States,  ///< All variables and the elapsed time.
    Runs,    ///< All axes, including the exact jump count.
  };

  /// `system` and `specification` must outlive this object.
  PolyhedralPostOperator(const System& system, const Specification& specification,
                         StateAbstraction abstraction)
      : automaton_(system, specification),
        abstraction_(abstraction),
        liveness_(*system.network, specification.get_unsafe_regions()) {}

  PolyhedralAutomaton& get_automaton() { return automaton_; }
  /// From now on, where derivatives depend on the state, a template with `directions` bounds time
  /// elapse. If `is_precise`, the cone of the domain's rates bounds it too, and successors keep
  /// their strict constraints. Any values are sound.
  void set_accuracy(std::span<const TemplateDirections::DirectionVector> directions,
                    bool is_precise);
  /// Null for a mode whose time elapse is exact.
  const TemplateDirections* get_template(ModeId mode);
  /// True if the jump bound has disabled a jump in some state.
  bool is_cut_by_jump_bound() const { return is_cut_by_jump_bound_; }
  /// True if a time-elapse computation exceeded the maximum set count and ignored urgent jumps.
  bool has_ignored_urgency() const { return has_ignored_urgency_; }

  std::optional<PolyhedralState> compute_initial_state(const InitialSet& set);
  HybridizationDomain make_domain(ModeId mode, const Box& box);
  /// Returns sets whose union contains the runs from `start` until they reach the boundary of
  /// `domain`. The union is closed under time elapse within `domain`.
  std::vector<TimeElapseSet> compute_time_elapse(const HybridizationDomain& domain,
                                                 Polyhedron start);
  /// Returns the index of the first unsafe region that `states` may intersect, and a superset of
  /// the intersection.
  std::optional<std::pair<std::size_t, Polyhedron>> find_unsafe_intersection(
      ModeId mode, const Polyhedron& states);
  std::optional<PolyhedralState> compute_jump_image(const PolyhedralJump& polyhedral_jump,
                                                    const TimeElapseSet& elapse_set);
  /// Returns sets that contain every run that leaves `elapse_set`, by a jump or through the
  /// boundary of `domain`.
  std::vector<PolyhedralState> compute_successors(const HybridizationDomain& domain,
                                                  const TimeElapseSet& elapse_set);

 private:
  std::optional<PolyhedralState> enter_mode(ModeId mode, const Jump* jump, Polyhedron states);
  const std::vector<int>& get_dead_variables(ModeId mode);
  Polyhedron enclose_rates(ModeId mode, Polyhedron polyhedron);
  TimeElapseSet elapse_time_without_urgency(const HybridizationDomain& domain, Polyhedron start);
  bool increment_jump_count(Polyhedron& states);
  void add_boundary_successors(const HybridizationDomain& domain, const TimeElapseSet& elapse_set,
                               std::vector<PolyhedralState>& successors);

  PolyhedralAutomaton automaton_;
  StateAbstraction abstraction_;
  std::optional<TemplateDirections> template_;
  std::map<ModeId, std::vector<AffineForm>> template_rates_;
  bool is_precise_ = true;
  LivenessAnalysis liveness_;
  MemoTable<ModeId, std::vector<int>> dead_variables_;
  bool is_cut_by_jump_bound_ = false;
  bool has_ignored_urgency_ = false;
};

}  // namespace reachflow
