#include "parser/saved/counterexample_reader.h"

#include <ranges>

#include "core/model/fingerprint.h"
#include "parser/saved/json_reader.h"

namespace reachflow {
namespace {

using saved::Json;
using saved::require_valid;

std::vector<double> read_nondeterministic_values(const Json& values,
                                                 std::span<const Expression> expressions,
                                                 const System& system) {
  auto nondeterministic_values = values.get<std::vector<double>>();
  const std::size_t expected_count =
      ParameterizedExpressions(expressions, system.get_dimension()).value_ranges.size();
  require_valid(nondeterministic_values.size() == expected_count,
                "a list of `values` or `choices` has {} numbers; the model requires {}",
                nondeterministic_values.size(), expected_count);
  return nondeterministic_values;
}

TrajectorySegment read_trajectory_segment(const Json& json, const Model& model) {
  TrajectorySegment segment{saved::read_mode(json.at("mode"), model.system),
                            json.at("duration").get<double>(),
                            {},
                            0,
                            {}};
  require_valid(
      segment.duration >= 0 && (model.specification.bounds.is_unbounded() ||
                                segment.duration <= 2 * model.specification.bounds.get_horizon()),
      "duration {:g} is negative or exceeds the horizon", segment.duration);
  const std::vector<Expression>& derivatives =
      model.system.automaton->get_mode(segment.mode).derivatives;
  for (const Json& breakpoint : json.at("inputs"))
    segment.inputs.push_back(
        {breakpoint.at("from").get<double>(),
         read_nondeterministic_values(breakpoint.at("values"), derivatives, model.system)});
  if (segment.inputs.empty())
    read_nondeterministic_values(Json::array(), derivatives, model.system);
  require_valid(segment.inputs.empty() ||
                    (segment.inputs.front().time == 0 &&
                     std::ranges::is_sorted(segment.inputs, {}, &InputBreakpoint::time)),
                "the `from` times of `inputs` must be sorted and start at 0");
  if (json.at("jump").is_null()) return segment;
  segment.jump_number = saved::read_integer(json.at("jump").at("number"));
  const Jump* const jump = find_jump(*model.system.automaton, segment.mode, segment.jump_number);
  require_valid(jump != nullptr, "mode {} has no jump number {}", json.at("mode"),
                segment.jump_number);
  segment.reset_values =
      read_nondeterministic_values(json.at("jump").at("choices"), jump->reset, model.system);
  return segment;
}

ExactTrajectorySegment read_exact_segment(const Json& json, const System& system) {
  const Json& exact = json.at("exact");
  ExactTrajectorySegment segment{saved::read_mode(json.at("mode"), system),
                                 {},
                                 {},
                                 saved::read_rational(exact.at("duration"))};
  for (const std::string& name : system.variables) {
    segment.start.push_back(saved::read_rational(exact.at("start").at(name)));
    segment.end.push_back(saved::read_rational(exact.at("end").at(name)));
  }
  return segment;
}

std::vector<double> read_initial_state(const Json& json, const System& system) {
  const Json& states = json.at("initial");
  const auto names = std::span(system.variables).first(system.declared_count);
  require_valid(
      states.size() == names.size() &&
          std::ranges::all_of(names, [&](const auto& name) { return states.contains(name); }),
      "`initial` must have exactly the state variables of the model, {}",
      Json(std::vector(std::from_range, names)));
  for (const int parameter : system.get_parameters()) {
    const std::string& name = system.variables[parameter];
    require_valid(json.at("parameters").contains(name),
                  "`parameters` has no value for the parameter '{}'; {}", name, replay_hint);
  }
  // A hidden clock that the file omits starts at 0.
  std::vector<double> start;
  for (int i = 0; i < system.get_dimension(); ++i) {
    start.push_back((i < system.declared_count ? states : json.at("parameters"))
                        .value(system.variables[i], 0.0));
  }
  return start;
}

void check_path(const System& system, const RecordedRun& run) {
  require_valid(!run.segments.empty() || !run.exact_run.empty(), "`legs` is empty");
  require_valid(run.segments.empty() || run.exact_run.empty(),
                "`exact` must be present in all `legs` or in none");
  for (const auto& [segment, next] : run.segments | std::views::pairwise) {
    const Jump* const jump = find_jump(*system.automaton, segment.mode, segment.jump_number);
    require_valid(jump != nullptr && jump->target == next.mode,
                  "a mode in `legs` is not the target of the preceding jump");
  }
}

/// Exact segments store all their states; other segments depend on the dynamics. A file without a
/// hash of the dynamics can be checked only against its final state, which is returned.
Box check_dynamics(const Json& json, const System& system, const RecordedRun& run) {
  if (!run.exact_run.empty()) return {};
  if (json.contains("dynamics")) {
    require_valid(json["dynamics"] == hash_dynamics(system, run.segments),
                  "`dynamics` does not match the equations and parameter values of the model; {}",
                  replay_hint);
    return {};
  }
  Box state;
  for (int i = 0; i < system.declared_count && json.contains("state"); ++i) {
    const auto [lo, hi] = json["state"].at(system.variables[i]).get<std::pair<double, double>>();
    state.emplace_back(lo, hi);
  }
  return state;
}

}  // namespace

SavedCounterexample read_counterexample(const Source& source, const Model& model) {
  constexpr std::string_view heading = "Unsafe run:";
  const std::size_t heading_offset = source.text.rfind(heading);
  const auto start = static_cast<std::uint32_t>(
      heading_offset == std::string::npos ? 0 : heading_offset + heading.size());
  const SourceRange source_range{&source, start, start};
  const std::string_view text = std::string_view(source.text).substr(start);
  const Json document = saved::read_json_with_source_range(source_range, "counterexample", [&] {
    return Json::accept(text) ? saved::parse_json(text) : Json();
  });
  const Json& json = document.contains("counterexample") ? document["counterexample"] : document;
  if (!json.contains("legs"))
    throw InputError(
        source_range,
        "the file contains no counterexample trajectory; `reachflow verify` saves one");
  return saved::read_json_with_source_range(source_range, "counterexample", [&] {
    RecordedRun run;
    run.initial_state = read_initial_state(json, model.system);
    for (const Json& segment : json.at("legs")) {
      if (segment.contains("exact")) {
        run.exact_run.push_back(read_exact_segment(segment, model.system));
      } else {
        require_valid(
            !model.system.is_relational,
            "a model with constraints on derivatives or new values requires `exact` in all `legs`");
        run.segments.push_back(read_trajectory_segment(segment, model));
      }
    }
    check_path(model.system, run);
    Box expected_state = check_dynamics(json, model.system, run);
    return SavedCounterexample{std::move(run), std::move(expected_state)};
  });
}

}  // namespace reachflow
