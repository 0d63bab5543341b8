#include "cli/console_formatter.h"

#include <fmt/format.h>

#include "core/numeric/decimal.h"

namespace reachflow {
namespace {

constexpr int reset_code = 0;
constexpr int bold_code = 1;
constexpr int red_code = 31;
constexpr int green_code = 32;
constexpr int blue_code = 34;

std::string format_count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_time_bounds(const RunBounds& bounds) {
  std::string total = bounds.is_unbounded()
                          ? "any time"
                          : fmt::format("time {:.12g}", bounds.get_horizon().get_d());
  if (!bounds.local_horizon) return total;
  std::string local =
      fmt::format("local time {:.12g} in each visit to a mode", bounds.local_horizon->get_d());
  if (bounds.is_unbounded() || bounds.horizon_origin == HorizonOrigin::Implied) return local;
  return fmt::format("total {}, {}", total, local);
}

std::string format_horizon(const Model& model) {
  const std::string_view noun = model.system.is_discrete() ? "step" : "jump";
  std::string count = !model.specification.bounds.has_jump_bound()
                          ? fmt::format("any number of {}s", noun)
                          : format_count(model.specification.bounds.max_jumps, noun);
  if (model.system.is_discrete()) return count;
  const std::string time = format_time_bounds(model.specification.bounds);
  return model.system.has_modes() ? fmt::format("{} and {}", time, count) : time;
}

std::string format_notes(std::span<const std::string> notes) {
  std::string text;
  for (const std::string& note : notes) text += fmt::format("Note: {}.\n", note);
  return text;
}

std::string format_margin(const Report& report) {
  if (!(report.margin > 0 && report.margin < infinity)) return "";
  return fmt::format("Margin: the unsafe set is missed by at least {}.\n",
                     format_lower_bound(*report.margin));
}

/// The lines that report runs which end before the horizon or may exceed the jump bound.
std::string format_coverage(const Report& report) {
  std::string text;
  if (report.end_time) {
    text = fmt::format("No run reaches the horizon: all end by t = {}.\n",
                       format_upper_bound(*report.end_time));
  }
  if (report.cut_by_jump_bound)
    text += "The jump bound may have cut runs short; increase `max jumps` to cover them.\n";
  return text;
}

/// Joins at most `max_item_count` of `items`. The JSON report lists all of them.
std::string join_first_items(std::span<const std::string> items, std::string_view separator) {
  constexpr std::size_t max_item_count = 12;
  std::string text =
      fmt::format("{}", fmt::join(items.first(std::min(items.size(), max_item_count)), separator));
  return items.size() > max_item_count
             ? fmt::format("{}{}and {} more", text, separator, items.size() - max_item_count)
             : text;
}

std::string format_component(const Component& component) {
  std::vector<std::string_view> modes;
  std::size_t jump_count = 0;
  for (const Location& location : component.locations) {
    modes.emplace_back(location.name);
    jump_count += location.edges.size();
  }
  return fmt::format("{0}{1}{2}: {3}\n{1}{4}\n",
                     component.name.empty() ? "" : "  automaton " + component.name + "\n",
                     component.name.empty() ? "  " : "    ", format_count(modes.size(), "mode"),
                     fmt::join(modes, ", "), format_count(jump_count, "jump"));
}

/// Describes the jump at the end of `segment`. In a network, it names only the automata whose
/// location changes.
std::string format_jump(const System& system, const TrajectorySegment& segment) {
  const Network& network = *system.network;
  const Jump& jump = *find_jump(*system.automaton, segment.mode, segment.jump_number);
  if (network.components.size() == 1)
    return fmt::format("it takes jump {} from {} to {}", segment.jump_number,
                       network.get_mode_name(segment.mode), network.get_mode_name(jump.target));
  const Network::LocationVector from = network.get_locations(segment.mode);
  const Network::LocationVector to = network.get_locations(jump.target);
  std::vector<std::string> transitions;
  for (std::size_t c = 0; c < from.size(); ++c) {
    const Component& component = network.components[c];
    if (from[c] != to[c])
      transitions.push_back(fmt::format("{} goes from {} to {}", component.name,
                                        component.locations[from[c]].name,
                                        component.locations[to[c]].name));
  }
  if (transitions.empty())
    transitions.push_back(fmt::format("it takes jump {}", segment.jump_number));
  return fmt::format("{}{}{}", fmt::join(transitions, " and "), jump.label.empty() ? "" : " on ",
                     jump.label);
}

/// True if `next` has the same mode, jump and reset values as `segment`, and no inputs.
bool is_repeated_segment(const TrajectorySegment& segment, const TrajectorySegment& next) {
  return next.mode == segment.mode && next.jump_number == segment.jump_number &&
         next.inputs.empty() && next.reset_values == segment.reset_values;
}

std::string format_run(const System& system, const Counterexample& run) {
  std::vector<std::string> values;
  for (int i = 0; i < system.get_dimension() - (system.is_discrete() ? 1 : 0); ++i)
    values.push_back(fmt::format("{} = {:.10g}", system.variables[i], run.start[i].get_midpoint()));
  std::vector<std::string> events;
  for (std::size_t i = 0; i < run.segments.size(); ++i) {
    const TrajectorySegment& segment = run.segments[i];
    for (const InputBreakpoint& breakpoint : segment.inputs) {
      events.push_back(
          fmt::format("from t = {:g} the inputs are {:g}",
                      breakpoint.time + (i > 0 ? run.segment_end_times[i - 1].get_midpoint() : 0),
                      fmt::join(breakpoint.values, ", ")));
    }
    if (system.is_discrete() && !segment.reset_values.empty())
      events.push_back(
          fmt::format("step {} chooses {:g}", i + 1, fmt::join(segment.reset_values, ", ")));
    if (system.is_discrete() || segment.jump_number == 0) continue;
    const std::size_t first = i;
    while (i + 1 < run.segments.size() && is_repeated_segment(segment, run.segments[i + 1])) ++i;
    events.push_back(i == first
                         ? fmt::format("at t = {:g} {}", run.segment_end_times[i].get_midpoint(),
                                       format_jump(system, segment))
                         : fmt::format("from t = {:g} to {:g} {}, {} times",
                                       run.segment_end_times[first].get_midpoint(),
                                       run.segment_end_times[i].get_midpoint(),
                                       format_jump(system, segment), i + 1 - first));
    if (!segment.reset_values.empty())
      events.back() += fmt::format(", choosing {:g}", fmt::join(segment.reset_values, ", "));
  }
  return fmt::format("A run starts with {}.\n{}{}{}", join_first_items(values, ", "),
                     events.empty() ? "" : "  ", join_first_items(events, "\n  "),
                     events.empty() ? "" : "\n");
}

std::string format_counterexample(const System& system, const Counterexample& run) {
  std::vector<std::string> values;
  for (const auto& [name, range] : run.state)
    append_interval(values.emplace_back(name + " in "), range);
  const std::string time_text = system.is_discrete()
                                    ? fmt::format("step {}", run.time.get_midpoint())
                                    : fmt::format("about t = {:g}{}", run.time.get_midpoint(),
                                                  system.has_modes() ? " in mode " + run.mode : "");
  return fmt::format("{} is in the unsafe set at {}, with\n  {}\n",
                     run.segments.empty() ? "A run" : format_run(system, run) + "It", time_text,
                     join_first_items(values, "\n  "));
}

}  // namespace

std::string ConsoleFormatter::format_escape(int code) const {
  return use_color_ ? fmt::format("\033[{}m", code) : "";
}

std::string ConsoleFormatter::format_verdict_line(std::string_view label, Verdict verdict) const {
  const int color_code = verdict == Verdict::Safe     ? green_code
                         : verdict == Verdict::Unsafe ? red_code
                                                      : blue_code;
  return fmt::format("{}{}: {}{}{}{}\n\n{}", format_escape(bold_code), label,
                     format_escape(reset_code), format_escape(bold_code), format_escape(color_code),
                     name_of(verdict), format_escape(reset_code));
}

std::string ConsoleFormatter::format_time_line(std::string_view label, double seconds) const {
  return fmt::format("{}:{} {:f}{} seconds.\n\n", label, format_escape(bold_code), seconds,
                     format_escape(reset_code));
}

std::string ConsoleFormatter::format_run_summary(const Model& model, const Report& report) const {
  std::string text;
  if (report.completed == true) {
    text = fmt::format("\nComputation completed: {} flowpipe(s) computed.\n{}",
                       report.segment_count, report.verdict ? "\n" : "");
  } else {
    text = fmt::format(
        "\n{0}{1}Computation not completed: {2} flowpipe(s) computed.\n{3}{0}"
        "Please try smaller step sizes or larger Taylor model orders.\n\n{3}",
        format_escape(bold_code), format_escape(red_code), report.segment_count,
        format_escape(reset_code));
  }
  if (report.verdict)
    text += format_verdict_line("Result of the safety verification on the computed flowpipes",
                                *report.verdict);
  return text + format_time_line(model.system.has_modes() && !report.verdict
                                     ? "Time cost of flowpipe construction"
                                     : "Total time cost",
                                 report.seconds);
}

std::string ConsoleFormatter::format_verify_summary(const Report& report) const {
  return format_verdict_line("Result of safety verification",
                             report.verdict.value_or(Verdict::Unknown)) +
         format_time_line("Total time cost", report.seconds);
}

std::string ConsoleFormatter::format_recheck_summary(const Report& report) const {
  std::string text;
  if (report.completed == false)
    text = fmt::format("Computation not completed: {} flowpipe(s) saved.\n", report.segment_count);
  if (!report.verdict) return text;
  return text + "Safety checking ...\nDone.\n" +
         format_time_line("Time cost of safety verification", report.seconds) +
         format_verdict_line("Result of safety verification", *report.verdict);
}

std::string format_file_phases(const Model& model) {
  const bool writes_plot = model.output.writes_plot;
  const bool writes_flowpipes = model.output.writes_flowpipes;
  if (!writes_plot && !writes_flowpipes) return "";
  std::string text = fmt::format("Preparing for {}...\nDone.\n", writes_plot && writes_flowpipes
                                                                     ? "plotting and dumping"
                                                                 : writes_plot ? "plotting"
                                                                               : "dumping");
  if (writes_plot)
    text += fmt::format("Generating the {} file...\nDone.\n",
                        model.system.has_modes() ? "plotting" : "plot");
  if (writes_flowpipes) text += "Writing the flowpipe(s)...\nDone.\n";
  return text + '\n';
}

// Flow*'s clients search the whole output for "SAFE" and "time = ", so these lines contain neither.
std::string format_explanation(const Model& model, const Report& report,
                               std::span<const std::filesystem::path> files) {
  std::string text;
  if (report.verdict == Verdict::Safe)
    text = fmt::format(
        "Proved: no run{} reaches the unsafe set within {}.\n",
        report.shard ? fmt::format(" from shard {} of {}", report.shard->index, report.shard->count)
                     : "",
        format_horizon(model));
  if (model.specification.bounds.local_horizon && report.verdict != Verdict::Safe &&
      !report.counterexample)
    text += fmt::format("Bounds: {}.\n", format_horizon(model));
  text += format_margin(report);
  if (!report.method.empty())
    text += fmt::format("The {} method found the proof.\n", report.method);
  if (report.counterexample) text = format_counterexample(model.system, *report.counterexample);
  if (!report.reason.empty())
    text += fmt::format("{}: {}.\n", report.completed == false ? "Stopped" : "Undecided",
                        report.reason);
  text += format_coverage(report);
  if (!report.cut_by_jump_bound && model.system.is_hybrid() && report.method.empty() &&
      report.verdict == Verdict::Safe &&
      model.specification.bounds.horizon_origin != HorizonOrigin::Implied) {
    text += "The jump bound cut no run short: the proof holds for any number of jumps.\n";
  }
  return text + format_notes(report.notes) + format_written_files(files);
}

std::string format_merged_explanation(const Report& report) {
  const std::string verdict_text =
      report.verdict == Verdict::Safe ? "Proved: no run of any shard reaches the unsafe set.\n"
      : report.reason.empty()         ? ""
                                      : fmt::format("Undecided: {}.\n", report.reason);
  return verdict_text + format_margin(report) + format_coverage(report) +
         format_notes(report.notes);
}

std::string format_written_files(std::span<const std::filesystem::path> files) {
  std::string text;
  for (const std::filesystem::path& file : files) text += fmt::format("Wrote {}\n", file.string());
  return text;
}

std::string format_model_description(const Model& model, std::span<const std::string> notes) {
  std::string text =
      fmt::format("A {} model, up to {}.\n", get_keyword(model.system.kind), format_horizon(model));
  text += fmt::format(
      "  {}: {}\n", format_count(model.system.declared_count, "variable"),
      fmt::join(std::span(model.system.variables).first(model.system.declared_count), ", "));
  for (const Component& component : model.system.network->components) {
    if (model.system.is_hybrid()) text += format_component(component);
  }
  for (const Abstraction& abstraction : model.system.network->abstractions) {
    text += fmt::format("  {} is declared as an abstraction of {}\n", abstraction.automaton.name,
                        model.system.network->components[abstraction.replaced_component].name);
  }
  text +=
      fmt::format("  {}\n  {} unsafe set\n",
                  format_count(model.system.automaton->get_initial_sets().size(), "initial set"),
                  model.specification.has_unsafe_set() ? "an" : "no");
  return text + format_notes(notes);
}

}  // namespace reachflow
