// The syntax that Flow*'s `.flow` and `.counterexample` formats have in common.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/hybrid/exploration_sink.h"
#include "core/model/model.h"
#include "core/verify/report.h"

namespace reachflow {

/// The text of a monomial, and the power of two by which its coefficient is scaled for that text.
struct FormattedMonomial {
  std::string factors;
  double scale;
};

/// Appends `row` as a polynomial in `local_t` = `duration`·τ and `monomials`, followed by a
/// remainder interval. The printed Taylor model encloses `row`. Returns the maximum total degree of
/// the printed terms.
int append_equation(std::string& text, const TaylorModel& row,
                    std::span<const FormattedMonomial> monomials, double duration, double cutoff);

/// Prints segments as blocks of Taylor models in `local_t` and one `local_var` per state variable.
class TaylorModelPrinter {
 public:
  explicit TaylorModelPrinter(const Model& model);
  /// Prints rows named `names` instead of the declared state variables. `names` must outlive the
  /// printer.
  TaylorModelPrinter(const Model& model, std::span<const std::string> names);

  /// Appends a block that encloses `segment`, without its closing brace. `local_t` is 0 at the
  /// start of the segment. Returns the maximum total degree of the printed terms.
  int append_block(std::string& text, const FlowpipeSegment& segment);
  /// Appends a block for `rows`, one per name, over a step of length `duration`.
  int append_block(std::string& text, ModeId mode, std::vector<TaylorModel> rows, double duration);

  /// Returns the `tm var` line.
  std::string format_declaration() const;

 private:
  void format_monomials(const BasisPtr& basis);

  const Model& model_;
  std::span<const std::string> names_;
  std::string domain_;
  BasisPtr formatted_basis_;
  std::vector<FormattedMonomial> monomials_;
};

/// True if every constraint of `set` is on time alone. Flow*'s formats cannot store any other, so
/// only then does a witness guarantee hold for the printed set.
bool has_only_time_constraints(const ConstrainedImageSet& set);

/// Returns the `state var` line.
std::string format_state_line(const System& system);
std::string format_order_line(const AccuracySettings& accuracy, int max_written_degree);
std::string format_cutoff_line(const AccuracySettings& accuracy);
/// Returns the `#:` lines that record the completion status and the bounds of the analysis.
std::string format_analysis_annotations(const Model& model, const Report& report,
                                        std::size_t segment_count);

/// Returns the path from the root to `leaf`, as in `first ( 1 , [a , b] ) -> second;`. Only the
/// last `max_jump_count` jumps are printed.
std::string format_computation_path(const System& system, const ReachTreeNode& leaf,
                                    std::size_t max_jump_count = SIZE_MAX);

}  // namespace reachflow
