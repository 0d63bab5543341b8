#include "core/flow/engine_selection.h"

#include <utility>

#include "core/flow/heuristics/hints.h"
#include "core/flow/linear/linear_engine.h"
#include "core/flow/taylor/taylor_engine.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// A flowpipe of duration zero: its only segment is the initial set.
class ZeroDurationFlowpipe final : public Flowpipe {
 public:
  ZeroDurationFlowpipe(const ConstrainedImageSet& start, WitnessGuarantee witness_guarantee)
      : enclosure_(start, witness_guarantee) {}

  bool advance_step(bool /*keep_parameterization*/) override {
    return !std::exchange(has_started_, true);
  }
  bool is_reparameterized() const override { return false; }
  std::vector<std::unique_ptr<Flowpipe>> take_split_flowpipes() override { return {}; }
  void limit_duration(double /*time*/) override {}
  const Enclosure& get_time_interval_set() const override { return enclosure_; }
  Interval get_local_time() const override { return 0; }
  int get_order() const override { return 0; }
  ConstrainedImageSet get_time_point_set() const override { return enclosure_.get_image_set(); }
  void clear_witness_guarantee() override {}  // The set's constraints identify its runs.
  void restrict_domain(const Subdomain& /*subdomain*/) override {}
  std::optional<IntegrationFailure> get_failure() const override { return std::nullopt; }
  IntegrationDiagnostics get_diagnostics() const override { return {}; }

 private:
  ImageSetEnclosure enclosure_;
  bool has_started_ = false;
};

}  // namespace

std::shared_ptr<const LinearSystem> select_linear_system(std::span<const Expression> derivatives,
                                                         const Tape& tape, double horizon,
                                                         EngineCriteria criteria) {
  if (!tape.is_affine() ||
      !is_linear_engine_suggested(tape, criteria.state_count, criteria.is_restarted))
    return nullptr;
  return make_linear_system(derivatives, horizon);
}

bool may_use_adjoint_engine(int state_count) { return is_adjoint_engine_suggested(state_count, 1); }

std::shared_ptr<const LinearSystem> select_adjoint_system(std::span<const Expression> derivatives,
                                                          int form_count, double horizon) {
  if (!is_adjoint_engine_suggested(static_cast<int>(derivatives.size()), form_count))
    return nullptr;
  return make_linear_system(derivatives, horizon);
}

std::unique_ptr<Flowpipe> make_flowpipe(const FlowProblem& problem,
                                        const ConstrainedImageSet& start,
                                        WitnessGuarantee witness_guarantee) {
  REACHFLOW_EXPECTS(problem.dynamics.variable_count >= start.get_variable_count() &&
                    problem.dynamics.variable_count <= std::ssize(start.get_rows()));
  if (problem.duration <= 0)
    return std::make_unique<ZeroDurationFlowpipe>(start, witness_guarantee);
  if (problem.refinement.is_multiprecision())
    return make_multiprecision_flowpipe(problem, start, witness_guarantee);
  if (problem.linear_system != nullptr)
    return make_linear_flowpipe(problem, *problem.linear_system, start, witness_guarantee);
  return make_taylor_flowpipe(problem, start, witness_guarantee);
}

}  // namespace reachflow
