// Bounds the runs of a time-triggered system step by step, and checks them against the unsafe set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/backward/back_substitution.h"
#include "core/backward/backward_problem.h"

namespace reachflow {

class BackwardAnalysis {
 public:
  enum class Status : std::uint8_t {
    Running,
    Safe,         ///< No run within the bounds reaches the unsafe set.
    MayBeUnsafe,  ///< The latest ranges may intersect the unsafe set.
    Failed,       ///< No further step could be validated.
  };

  /// Covers the runs from `initial_box` that `problem` covers. `problem` must outlive this object.
  /// Each `refinement_level` halves the steps.
  BackwardAnalysis(const BackwardProblem& problem, const Box& initial_box, int refinement_level);

  /// Takes one time step or jump. Requires `Status::Running`.
  void advance_step();

  Status get_status() const { return status_; }
  const BackwardProblem& get_problem() const { return problem_; }
  /// The exact time at the end of the latest step.
  const Rational& get_time() const { return time_; }
  /// Contain the forms of the problem at the end of the latest step, and throughout it.
  const Box& get_end_ranges() const { return end_ranges_; }
  const Box& get_step_ranges() const { return step_ranges_; }
  /// Every state so far violates a constraint of each unsafe conjunction by at least this amount.
  double get_margin() const { return margin_; }
  /// An estimate of the time spent so far, in microseconds.
  double get_work() const;

  /// Explains the excess of the latest bounds on the forms that the unsafe set depends on.
  ErrorSources estimate_error_sources();

 private:
  const ModeVisit& get_visit() const { return problem_.schedule.visits[visit_index_]; }
  const BackwardMode& get_mode() const { return problem_.modes.at(get_visit().mode); }

  void enter_mode();
  void take_jump();
  double start_time_step(double remaining);
  void take_time_step();
  void restrict_to_mode(Box& ranges) const;
  bool has_left_invariant() const;
  bool may_leave_domain() const;
  Box enclose_increments(const Box& rates, const Interval& times) const;
  std::optional<Box> find_step_enclosure(double duration);
  std::optional<RelaxedStep> make_step(const RelaxationGraph& graph, const Box& start_ranges,
                                       double duration);
  void tighten_ranges(const Box& start_ranges, int round);
  std::optional<double> bound_margin(const Box& ranges) const;
  void check_ranges(const Box& ranges);

  const BackwardProblem& problem_;
  int refinement_level_;
  BackSubstitution substitution_;
  Status status_ = Status::Running;
  std::size_t visit_index_ = 0;
  Rational time_;
  Rational remaining_duration_;  ///< Of the current visit.
  double total_duration_ = 0;    ///< Approximate.
  double step_size_ = 0;         ///< A proposal for the next time step.
  Box end_ranges_;
  Box step_ranges_;
  Box rates_;  ///< Contains the derivatives of the variables in the latest time step.
  double margin_ = infinity;
  double relaxation_work_ = 0;
};

}  // namespace reachflow
