#include "writers/json_writer.h"

#include <nlohmann/json.hpp>

#include "core/model/fingerprint.h"
#include "core/numeric/decimal.h"

namespace reachflow {
namespace {

using Json = nlohmann::ordered_json;

Json serialize_interval(const Interval& range) {
  const Interval outward = widen_interval_for_printing(range);
  return Json::array({outward.get_lower(), outward.get_upper()});
}

Json serialize_box(const System& system, const Box& box) {
  Json object = Json::object();
  for (int i = 0; i < system.declared_count; ++i)
    object[system.variables[i]] = serialize_interval(box[i]);
  return object;
}

Json serialize_horizon(const std::optional<Rational>& horizon) {
  return horizon ? Json(Ball<double>::from_rational(*horizon).midpoint) : Json();
}

Json serialize_mode(const System& system, const std::string& name) {
  return system.has_modes() ? Json(name) : Json();
}

Json serialize_trajectory_segment(const System& system, const TrajectorySegment& segment,
                                  const Interval& end_time) {
  Json inputs = Json::array();
  for (const InputBreakpoint& breakpoint : segment.inputs)
    inputs.push_back({{"from", breakpoint.time}, {"values", breakpoint.values}});
  Json jump;
  if (const Jump* const taken_jump =
          find_jump(*system.automaton, segment.mode, segment.jump_number)) {
    jump = {{"number", segment.jump_number},
            {"target", system.automaton->get_mode(taken_jump->target).name},
            {"time", serialize_interval(end_time)},
            {"choices", segment.reset_values}};
  }
  return {{"mode", serialize_mode(system, system.automaton->get_mode(segment.mode).name)},
          {"duration", segment.duration},
          {"inputs", inputs},
          {"jump", jump}};
}

Json serialize_exact_segment(const System& system, const ExactTrajectorySegment& segment) {
  Json json{{"duration", segment.duration.get_str()}};
  for (int i = 0; i < system.get_dimension(); ++i) {
    json["start"][system.variables[i]] = segment.start[i].get_str();
    json["end"][system.variables[i]] = segment.end[i].get_str();
  }
  return json;
}

Json serialize_counterexample(const System& system, const Counterexample& counterexample) {
  Json json{{"mode", serialize_mode(system, counterexample.mode)},
            {"time", serialize_interval(counterexample.time)},
            {"state", Json::object()}};
  for (const auto& [name, range] : counterexample.state)
    json["state"][name] = serialize_interval(range);
  if (counterexample.segments.empty()) return json;
  json["initial"] = json["parameters"] = Json::object();
  for (int i = 0; i < system.get_dimension(); ++i)
    json[i < system.declared_count ? "initial" : "parameters"][system.variables[i]] =
        counterexample.start[i].get_midpoint();
  for (std::size_t i = 0; i < counterexample.segments.size(); ++i)
    json["legs"].push_back(serialize_trajectory_segment(system, counterexample.segments[i],
                                                        counterexample.segment_end_times[i]));
  if (counterexample.exact.empty())
    json["dynamics"] = hash_dynamics(system, counterexample.segments);
  for (std::size_t i = 0; i < counterexample.exact.size(); ++i)
    json["legs"][i]["exact"] = serialize_exact_segment(system, counterexample.exact[i]);
  return json;
}

std::string_view get_source_keyword(UncertaintySource::Kind kind) {
  switch (kind) {
    case UncertaintySource::Kind::Parameter: return "parameter";
    case UncertaintySource::Kind::InitialValue: return "initial";
    case UncertaintySource::Kind::Input: return "input";
    case UncertaintySource::Kind::ResetValue: return "reset";
    case UncertaintySource::Kind::JumpTime: return "jump_time";
  }
  std::unreachable();
}

Json serialize_approach(const SimulatedApproach& approach) {
  const std::optional<UncertaintySource>& source = approach.dominant_source;
  const bool has_function = !approach.function.empty();
  return {{"distance", approach.distance},
          {"time", approach.time},
          {"mode", approach.mode.empty() ? Json() : Json(approach.mode)},
          {"function", has_function ? Json(approach.function) : Json()},
          {"value", has_function ? Json(approach.function_value) : Json()},
          {"dominant_uncertainty", source ? Json{{"kind", get_source_keyword(source->kind)},
                                                 {"name", source->name},
                                                 {"effect", source->effect}}
                                          : Json()}};
}

/// Returns the keys of `report` that do not depend on a model.
Json serialize_verdict(const Report& report) {
  return {
      {"verdict", report.verdict ? Json(name_of(*report.verdict)) : Json()},
      {"completed", report.completed ? Json(*report.completed) : Json()},
      {"reason", report.reason.empty() ? Json() : Json(report.reason)},
      {"segments", report.segment_count},
      {"analysis_seconds", report.seconds},
      {"final", nullptr},
      {"counterexample", nullptr},
      {"notes", report.notes},
      {"jump_bound_reached", report.cut_by_jump_bound},
      {"runs_end_by",
       report.end_time ? Json(widen_interval_for_printing(*report.end_time).get_upper()) : Json()},
      {"margin", report.margin && *report.margin < infinity
                     ? Json(widen_interval_for_printing(*report.margin).get_lower())
                     : Json()},
      {"proved_share", report.proved_fraction ? Json(*report.proved_fraction) : Json()},
      {"proved_margin", report.proved_margin
                            ? Json(widen_interval_for_printing(*report.proved_margin).get_lower())
                            : Json()},
      {"closest_approach",
       report.closest_approach ? serialize_approach(*report.closest_approach) : Json()},
  };
}

std::string format_json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string format_verdict_json(const Report& report) {
  return format_json_line(serialize_verdict(report));
}

std::string format_report_json(const Model& model, const Report& report) {
  const RunBounds& bounds = model.specification.bounds;
  Json json = serialize_verdict(report);
  json.update({
      {"final", report.final ? serialize_box(model.system, *report.final) : Json()},
      {"counterexample", report.counterexample
                             ? serialize_counterexample(model.system, *report.counterexample)
                             : Json()},
      {"horizon", serialize_horizon(bounds.horizon)},
      {"local_horizon", serialize_horizon(bounds.local_horizon)},
      {"max_jumps",
       model.system.has_modes() && bounds.has_jump_bound() ? Json(bounds.max_jumps) : Json()},
      {"method", report.method.empty() ? Json() : Json(report.method)},
  });
  if (const std::optional<Shard>& shard = report.shard)
    json["shard"] = {
        {"index", shard->index}, {"count", shard->count}, {"question", shard->fingerprint}};
  return format_json_line(json);
}

std::string format_counterexample_json(const System& system, const Counterexample& counterexample) {
  return format_json_line(serialize_counterexample(system, counterexample));
}

std::string format_model_json(const Model& model, std::span<const std::string> notes) {
  Json modes = Json::array();
  std::size_t jump_count = 0;
  Json automata = Json::array();
  for (const Component& component : model.system.network->components) {
    if (!component.name.empty()) automata.push_back(component.name);
    for (const Location& location : component.locations) {
      if (model.system.has_modes()) modes.push_back(component.get_qualified_name(location));
      jump_count += location.edges.size();
    }
  }
  return format_json_line({
      {"kind", get_keyword(model.system.kind)},
      {"variables", std::span(model.system.variables).first(model.system.declared_count)},
      {"automata", automata},
      {"modes", modes},
      {"jumps", jump_count},
      {"initial_sets", model.system.automaton->get_initial_sets().size()},
      {"has_unsafe_set", model.specification.has_unsafe_set()},
      {"notes", notes},
  });
}

}  // namespace reachflow
