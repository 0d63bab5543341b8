#include "core/simulate/chatter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/simulate/simulator.h"

namespace reachflow {
namespace {

constexpr int chatter_run_count = 12;
/// More states at one time point indicate a discrete computation or a Zeno run, whose resets keep
/// changing the state.
constexpr std::size_t max_zero_time_states = 32;
/// As fractions of the visit horizon.
constexpr double probe_duration = 1e-5;
constexpr double min_flow_duration = 1e-8;

std::vector<double> get_midpoints(const Box& ranges) {
  return ranges | std::views::transform(&Interval::get_midpoint) | std::ranges::to<std::vector>();
}

/// The graph of the states that are reachable from one state by jumps alone.
class ZeroTimeGraph {
 public:
  ZeroTimeGraph(const RunBounds& bounds, Simulator& simulator, StateVector scale)
      : max_dwell_time_(bounds.get_max_dwell_time().get_d()),
        simulator_(simulator),
        scale_(std::move(scale)) {}

  /// The result has `time` 0.
  std::optional<ChatterCycle> find_cycle(ModeId mode, StateVector state) {
    nodes_.push_back({mode, std::move(state)});
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_.size() > max_zero_time_states || may_time_elapse(nodes_[i])) return std::nullopt;
      add_arcs(i);
    }
    for (const auto& [forward, backward] : std::views::cartesian_product(arcs_, arcs_)) {
      const std::array modes{nodes_[forward.source].mode, nodes_[forward.target].mode};
      if (backward.source == forward.target && backward.target == forward.source &&
          modes[0] != modes[1] && is_flow_into_other_mode(nodes_[forward.source]) &&
          is_flow_into_other_mode(nodes_[forward.target]))
        return ChatterCycle{modes,
                            {forward.jump_number, backward.jump_number},
                            0,
                            nodes_[forward.source].state,
                            scale_};
    }
    return std::nullopt;
  }

 private:
  struct Node {
    ModeId mode;
    StateVector state;

    bool operator==(const Node&) const = default;
  };
  struct FlowSegment {
    std::size_t source;
    std::size_t target;
    int jump_number;
  };

  SimulationTrace probe_flow(const Node& node, bool enforces_invariant) {
    SimulatedMode& mode = simulator_.get_mode(node.mode);
    return mode.integrate_flow(node.state, scale_, {{0, get_midpoints(mode.get_input_ranges())}},
                               probe_duration * max_dwell_time_, infinity, enforces_invariant);
  }

  /// Returns true if the flow at `node` leaves its mode and enters another. If it leaves all modes,
  /// the run ends on the boundary of the model's domain, which is not chattering.
  bool is_flow_into_other_mode(const Node& node) {
    const StateVector end_state = probe_flow(node, false).states.back();
    const auto admits_displacement = [&](Node other) {
      for (std::size_t i = 0; i < end_state.size(); ++i)
        other.state[i] += end_state[i] - node.state[i];
      return simulator_.get_mode(other.mode).get_invariant().is_satisfied(other.state, scale_) &&
             may_time_elapse(other);
    };
    return !admits_displacement(node) && std::ranges::any_of(nodes_, admits_displacement);
  }

  bool may_time_elapse(const Node& node) {
    const SimulationTrace trace = probe_flow(node, true);
    return trace.termination != TerminationReason::Deadlock ||
           trace.times.back() > min_flow_duration * max_dwell_time_;
  }

  void add_arcs(std::size_t source) {
    for (SimulatedMode::SimulatedJump& outgoing :
         simulator_.get_mode(nodes_[source].mode).get_jumps()) {
      if (!outgoing.guard.is_satisfied(nodes_[source].state, scale_)) continue;
      Node next{outgoing.jump->target,
                outgoing.reset(nodes_[source].state, get_midpoints(outgoing.value_ranges))};
      if (!simulator_.get_mode(next.mode).get_invariant().is_satisfied(next.state, scale_))
        continue;
      const std::size_t target = std::ranges::find(nodes_, next) - nodes_.begin();
      if (target == nodes_.size()) nodes_.push_back(std::move(next));
      arcs_.push_back({source, target, outgoing.jump->number});
    }
  }

  double max_dwell_time_;
  Simulator& simulator_;
  StateVector scale_;
  std::vector<Node> nodes_;
  std::vector<FlowSegment> arcs_;
};

}  // namespace

std::optional<ChatterCycle> find_chatter(const System& system, const Specification& specification,
                                         double max_work) {
  Simulator simulator(system, specification);
  simulator.set_work_limit(max_work);
  std::optional<ChatterCycle> chatter;
  const auto inspect_segment = [&](const Run& run, SimulatedMode& /*mode*/,
                                   const SimulationTrace& trace) {
    if (chatter || trace.termination != TerminationReason::Deadlock ||
        std::ssize(run.segments) > specification.bounds.max_jumps)
      return;
    chatter =
        ZeroTimeGraph(specification.bounds, simulator, trace.compute_scale(trace.times.back()))
            .find_cycle(run.segments.back().mode, trace.states.back());
    if (!chatter) return;
    chatter->time = sum_durations(run.segments);
    simulator.set_work_limit(0);
  };
  RandomGenerator random_generator(1);
  for (int i = 0; i < chatter_run_count && !chatter && simulator.get_work() < max_work; ++i) {
    DecisionVariables decisions(random_generator, 0.5);
    simulator.simulate_run(decisions, inspect_segment);
  }
  return chatter;
}

}  // namespace reachflow
