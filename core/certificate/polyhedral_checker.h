#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/certificate/certificate.h"
#include "core/certificate/check_result.h"
#include "core/polyhedra/polyhedral_post_operator.h"
#include "core/support/deadline.h"

namespace reachflow {

/// Checks, at one accuracy, that the time elapse of polyhedral cells is closed under the post
/// operator. The constructor and `check_cells` may throw ScopedTimeout::TimeoutError.
class PolyhedralChecker {
 public:
  /// Some states of cell `source`, or of an initial set if that is absent, lead to cell `target`.
  struct CellTransition {
    std::optional<std::size_t> source;
    std::size_t target;
    const Jump* jump;  ///< Null for an initial set or a domain boundary.
  };

  /// StateAbstraction::Safety checks the unsafe set; any other abstraction ignores it and records
  /// the transitions. `system`, `specification` and `cells` must outlive this object.
  PolyhedralChecker(const System& system, const Specification& specification,
                    std::span<const StateCell> cells, const AccuracyHints& hints,
                    PolyhedralPostOperator::StateAbstraction abstraction);

  CertificateCheckResult check_cells(const ScopedTimeout& timeout);

  /// After a successful check, these sets of all cells together contain every run.
  std::span<const TimeElapseSet> get_elapse_sets(std::size_t cell) const;
  /// After a successful check, every run follows a path of these transitions.
  std::span<const CellTransition> get_transitions() const { return transitions_; }

 private:
  /// The cells of one mode that have the same box.
  struct CheckedTile {
    const Box* box;
    HybridizationDomain domain;
    std::vector<std::size_t> cells;
  };
  struct CheckedCell {
    const CheckedTile* tile;
    std::vector<TimeElapseSet> elapse_sets;
  };

  std::optional<CheckFailure::Kind> find_initial_failure(const InitialSet& set);
  std::optional<CheckFailure::Kind> find_cell_failure(std::size_t cell);
  /// Returns a cell of `tile` whose time elapse contains `states`, which `box` must contain.
  std::optional<std::size_t> find_containing_cell(const CheckedTile& tile, const Polyhedron& states,
                                                  const Box& box) const;
  /// True if each point of `state` lies in the box of some cell and in the time elapse of that
  /// cell. Records the transitions from `source` to those cells.
  bool cover_state(const PolyhedralState& state, std::optional<std::size_t> source);

  PolyhedralPostOperator post_operator_;
  bool checks_safety_;
  std::map<ModeId, std::map<std::vector<double>, CheckedTile>> tiles_;  ///< By box endpoints.
  std::vector<CheckedCell> cells_;
  std::vector<CellTransition> transitions_;
};

/// Implements `check_certificate` for ProofMethod::Polyhedra.
CertificateCheckResult check_polyhedral_cells(const System& system,
                                              const Specification& specification,
                                              const Certificate& certificate,
                                              const Deadline& deadline,
                                              std::vector<StateCell>* reach_tube);

}  // namespace reachflow
