#include "core/counterexample/path_validator.h"

#include "core/numeric/polyhedron.h"
#include "core/polyhedra/exact_run.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

/// Returns the jumps of `run`, or nullopt if they do not form a path of `automaton`.
std::optional<std::vector<const Jump*>> resolve_path(const Automaton& automaton,
                                                     const ExactRun& run) {
  std::vector<const Jump*> path;
  ModeId mode = run.front().mode;
  for (const ExactTrajectorySegment& segment : run) {
    if (segment.jump_number == 0) continue;
    const Jump* const jump = find_jump(automaton, mode, segment.jump_number);
    if (jump == nullptr) return std::nullopt;
    path.push_back(jump);
    mode = jump->target;
  }
  return path;
}

std::optional<ExactRun> solve_path(const Model& model, const ExactRun& candidate,
                                   const Deadline& deadline) {
  const std::span<const InitialSet> sets = model.system.automaton->get_initial_sets();
  const ScopedTimeout timeout([&](double /*work*/) { return deadline.has_expired(); });
  try {
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (sets[i].mode != candidate.front().mode) continue;
      const auto path = resolve_path(*model.system.automaton, candidate);
      if (!path || std::ssize(*path) > model.specification.bounds.max_jumps) break;
      if (std::optional<ExactRun> run = find_exact_run(model.system, model.specification, i, *path))
        return run;
    }
  } catch (const ScopedTimeout::TimeoutError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Counterexample> validate_path(const Model& model, const ExactRun& candidate,
                                            const Deadline& deadline) {
  REACHFLOW_EXPECTS(!candidate.empty());
  std::optional<ExactRun> run = solve_path(model, candidate, deadline);
  if (!run) return std::nullopt;
  const System& system = model.system;
  Counterexample result;
  result.mode = system.automaton->get_mode(run->back().mode).name;
  Rational elapsed;
  for (const ExactTrajectorySegment& segment : *run) {
    result.segments.push_back(
        {segment.mode, segment.duration.get_d(), {}, segment.jump_number, {}});
    result.segment_end_times.push_back(enclose_rational(elapsed += segment.duration));
  }
  result.time = result.segment_end_times.back();
  for (int i = 0; i < system.get_dimension(); ++i) {
    result.start.push_back(enclose_rational(run->front().start[i]));
    if (i < system.declared_count)
      result.state.emplace_back(system.variables[i], enclose_rational(run->back().end[i]));
  }
  result.exact = std::move(*run);
  return result;
}

}  // namespace reachflow
