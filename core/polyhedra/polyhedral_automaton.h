// The modes and jumps of a model as linear constraints.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/model/specification.h"
#include "core/model/system.h"
#include "core/polyhedra/linearized_constraints.h"

namespace reachflow {

/// The axes of the polyhedra: the variables, then the elapsed time and the jump count if they are
/// bounded.
struct StateSpaceLayout {
  int variable_count = 0;
  std::optional<int> time_axis;        ///< Present if there is a horizon.
  std::optional<int> jump_count_axis;  ///< Present if there is a jump bound.
  int dimension = 0;

  StateSpaceLayout(const System& system, const RunBounds& bounds);
};

struct PolyhedralJump {
  const Jump* jump;
  LinearizedConstraints guard;
  /// The reset as sequential affine assignments, if it has that form.
  std::optional<std::vector<std::pair<int, AffineForm>>> assignments;
};

struct PolyhedralMode {
  LinearizedConstraints invariant;  ///< Includes the horizon.
  /// The variables on which the derivatives depend, in ascending order.
  std::vector<int> axes;
  /// Constraints over the state axes followed by the rate axes; over the rate axes alone if `axes`
  /// is empty.
  LinearizedConstraints flow;
  /// Present if a jump is urgent: convex sets, all open or all closed, whose union contains the
  /// states in which time may pass.
  std::optional<std::vector<Polyhedron>> time_can_progress;
  /// True if the constraints describe time elapse exactly, and are not a relaxation.
  bool is_exact = true;
};

/// Compiles each mode and jump on first access.
class PolyhedralAutomaton {
 public:
  /// `system` and `specification` must outlive this object.
  PolyhedralAutomaton(const System& system, const Specification& specification)
      : system_(system), specification_(specification), layout_(system, specification.bounds) {}

  const System& get_system() const { return system_; }
  const Specification& get_specification() const { return specification_; }
  const StateSpaceLayout& get_layout() const { return layout_; }

  const PolyhedralMode& get_mode(ModeId id);
  const std::vector<PolyhedralJump>& get_jumps(ModeId id);
  const std::vector<LinearizedConstraints>& get_unsafe_set(ModeId id);
  /// Constraints over the axes before `jump`, followed by the axes after it.
  const LinearizedConstraints& get_reset(const Jump& jump);
  Polyhedron make_initial_polyhedron(const InitialSet& set) const;

 private:
  PolyhedralMode compile_mode(ModeId id) const;
  std::optional<std::vector<Polyhedron>> compute_progress_sets(
      ModeId id, const LinearizedConstraints& invariant, bool& exact) const;
  /// Returns `relation` and the equations x' = `values`, with the primed variables renumbered from
  /// `first_primed_axis`.
  Conjunction make_update_constraints(std::span<const Expression> values, Conjunction relation,
                                      int first_primed_axis) const;

  const System& system_;
  const Specification& specification_;
  StateSpaceLayout layout_;
  std::map<ModeId, PolyhedralMode> modes_;
  std::map<ModeId, std::vector<PolyhedralJump>> jumps_;
  std::map<ModeId, std::vector<LinearizedConstraints>> unsafe_;
  std::map<const Jump*, LinearizedConstraints> resets_;
};

/// True if the linear constraints that are compiled from the argument are equivalent to it.
bool is_exact(const Conjunction& constraints);
bool is_exact(const Jump& jump);
bool is_exact(const InitialSet& set);

}  // namespace reachflow
