#include "core/hybrid/flow_map.h"

#include "core/flow/engine_selection.h"
#include "core/hybrid/compiled_mode.h"
#include "core/support/precondition.h"

namespace reachflow {

bool compute_flow_map(
    const Model& model, std::span<const double> radii, double step, double until,
    const std::function<bool(const ConstrainedImageSet&, double length)>& step_callback) {
  REACHFLOW_EXPECTS(std::ssize(radii) <= model.system.get_dimension() && step > 0);
  CompiledModeCache modes(model);
  const CompiledMode& mode = modes[ModeId()];
  AccuracySettings accuracy = *mode.accuracy;
  accuracy.steps = {step, step};
  const auto basis = std::make_shared<const MonomialBasis>(model.system.get_dimension(), 1);
  std::vector<TaylorModel> rows(model.system.get_dimension() + 1, TaylorModel(basis, 0, 1));
  for (std::size_t l = 0; l < radii.size(); ++l) rows[l].get_row(0)[1 + l] = radii[l];
  const double horizon = enclose_rational(model.specification.bounds.get_horizon()).get_upper();
  const FlowProblem problem{.dynamics = mode.dynamics.tape,
                            .accuracy = accuracy,
                            .refinement = {},
                            .horizon = horizon,
                            .duration = std::min(until, horizon),
                            .may_split = false,
                            .linear_system = mode.dynamics.linear.get()};
  const std::unique_ptr<Flowpipe> flowpipe = make_flowpipe(
      problem, {std::move(rows), model.system.get_dimension()}, WitnessGuarantee::None);
  while (flowpipe->advance_step(true)) {
    const Interval time = flowpipe->get_local_time();
    if (time.get_width() < step && time.get_upper() < problem.duration) return false;
    if (!step_callback(flowpipe->get_time_interval_set().get_image_set(), time.get_width()))
      return false;
  }
  return !flowpipe->get_failure();
}

}  // namespace reachflow
