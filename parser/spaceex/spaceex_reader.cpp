// Converts a SpaceEx system and its configuration to the syntax tree of a model.
#include "parser/spaceex/spaceex_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "parser/parse.h"
#include "parser/spaceex/configuration.h"
#include "parser/spaceex/constants.h"
#include "parser/spaceex/formula_reader.h"
#include "parser/spaceex/state_sets.h"
#include "parser/spaceex/system_flattener.h"
#include "parser/spaceex/variables.h"

namespace reachflow {
namespace spaceex {
namespace {

/// The value of each name in `--par`. The last one applies.
ReplacementMap read_overridden_values(const ModelOverrides& overrides) {
  ReplacementMap values;
  for (const Source& source : overrides.parameters) {
    for (auto& [name, value] : parse_parameters(source))
      values.insert_or_assign(std::string(name.get_text()), std::move(value));
  }
  return values;
}

class ModelReader {
 public:
  ModelReader(const Source& xml, const Source& configuration, DiagnosticNotes& notes)
      : xml_sources_(xml),
        configuration_sources_(configuration),
        notes_(notes),
        configuration_(read_configuration(configuration)),
        system_name_(configuration_.system.value_or(
            configuration_sources_.add_word("system", {&configuration, 0, 0}))),
        system_(flatten_system(xml_sources_, system_name_, notes)),
        is_network_(system_.instances.size() > 1) {}

  /// The tree points into this reader and `overrides`, and contains the set of `overrides.unsafe`.
  syntax::Model read_syntax_tree(const ModelOverrides& overrides) {
    read_configured_sets();
    if (overrides.unsafe)
      system_.forbidden_sets =
          read_unsafe_sets(*overrides.unsafe, system_, system_name_.get_text(), notes_);
    resolve_constants(system_, read_overridden_values(overrides), xml_sources_);
    resolve_variables(
        system_,
        is_phaver() ? MissingDerivativeSemantics::State : MissingDerivativeSemantics::Algebraic,
        xml_sources_, notes_);
    if (system_.variables.empty())
      throw InputError(system_name_,
                       fmt::format("component {:?} has no state variable; it needs a <param> of "
                                   "type real with a derivative in a <flow>",
                                   system_name_.get_text()));
    syntax::Model model;
    model.source_range = system_name_;
    model.dialect = syntax::Dialect::SpaceEx;
    model.is_hybrid = true;
    model.parameters = system_.parameters;
    for (const Variable& variable : system_.variables) model.variables.push_back(variable.name);
    model.initial.push_back(make_initial_block());
    const bool has_property = configuration_.forbidden || overrides.unsafe;
    if (has_property) model.unsafe.push_back(make_block(system_.forbidden_sets));
    add_horizons(has_property, model.settings);
    add_setting("max jumps", read_limit(configuration_.iter_max), model.settings);
    add_plot(model.settings);
    for (Instance& instance : std::views::values(system_.instances)) {
      if (is_network_) model.automata.emplace_back().name = instance.name;
      add_body(std::move(instance),
               is_network_ ? static_cast<syntax::AutomatonBody&>(model.automata.back()) : model);
    }
    return model;
  }

 private:
  bool is_phaver() const { return configuration_.get_scenario() == "phaver"; }

  void read_configured_sets() {
    if (!configuration_.initially)
      throw InputError({&configuration_sources_.get_file(), 0, 0}, "`initially` is missing");
    const auto read_value = [&](const SourceRange& value) {
      return read_state_sets(configuration_sources_.add_source(value.get_text(), value), system_,
                             system_name_.get_text());
    };
    system_.initial_sets = read_value(*configuration_.initially);
    for (const InstanceId id : std::views::keys(system_.instances))
      enumerate_modes(system_.initial_sets, system_, id);
    if (configuration_.forbidden) system_.forbidden_sets = read_value(*configuration_.forbidden);
  }

  syntax::SetBlock make_initial_block() {
    std::erase_if(system_.initial_sets,
                  [](const StateSet& set) { return has_false_comparison(set.constraints); });
    if (system_.initial_sets.empty())
      throw InputError(*configuration_.initially, "`initially` is unsatisfiable");
    for (StateSet& set : system_.initial_sets) {
      // Without parentheses, the model language rejects a second `x == e` as a duplicate.
      for (Comparison& comparison : set.constraints)
        comparison.sides[0] = make_group(std::move(comparison.sides[0]));
      const NameSet constrained = get_names(set.constraints);
      for (const Variable& variable : system_.variables) {
        if (!constrained.contains(variable.name.get_text()))
          set.constraints.push_back(make_tautology(make_name(variable.name)));
      }
    }
    return make_block(system_.initial_sets);
  }

  syntax::SetBlock make_block(const std::vector<StateSet>& sets) {
    syntax::SetBlock block;
    for (const StateSet& set : sets) {
      std::vector<syntax::Lexeme> modes;
      for (const auto& [id, mode] : set.modes) {
        const Instance& instance = system_.instances.at(id);
        const syntax::Lexeme& name = instance.modes[mode].name;
        modes.push_back(is_network_
                            ? configuration_sources_.add_word(
                                  fmt::format("{}.{}", instance.name.get_text(), name.get_text()),
                                  set.source_range)
                            : name);
      }
      block.sets.push_back({set.source_range, std::move(modes), {}, set.constraints});
    }
    return block;
  }

  void add_body(Instance instance, syntax::AutomatonBody& body) {
    if (is_network_) body.labels.assign_range(std::views::values(instance.labels));
    for (Mode& mode : instance.modes) {
      syntax::Ode ode{
          xml_sources_.add_word("nonpoly", mode.name), {}, mode.inputs, std::move(mode.flow)};
      body.modes.push_back(
          {mode.name, {}, std::move(ode), std::move(mode.invariant), mode.is_urgent});
    }
    for (Transition& transition : instance.transitions) {
      syntax::Jump& jump = body.jumps.emplace_back(
          syntax::Jump{body.modes[transition.source].name, body.modes[transition.target].name,
                       std::move(transition.guard), std::move(transition.assignment)});
      if (!transition.label.get_text().empty()) jump.labels.push_back(transition.label);
    }
  }

  /// Returns nullopt, which means no limit, if `value` is absent or negative.
  std::optional<SourceRange> read_limit(const std::optional<SourceRange>& value) {
    if (!value) return std::nullopt;
    const std::optional<Rational> number = evaluate_literal(
        read_expression(configuration_sources_.add_source(value->get_text(), *value)));
    if (!number) throw InputError(*value, "expected a number");
    return *number < 0 ? std::nullopt : value;
  }

  void add_setting(std::string_view keywords, const std::optional<SourceRange>& value,
                   syntax::Settings& settings) {
    settings.append_range(parse_settings(configuration_sources_.add_source(
        fmt::format("{} {}", keywords, value ? value->get_text() : "unbounded"),
        value.value_or(system_name_))));
  }

  void add_horizons(bool has_property, syntax::Settings& settings) {
    std::optional<SourceRange> local_horizon = read_limit(configuration_.time_horizon);
    // Without a property there is no verdict, and a flowpipe needs a finite horizon.
    if (local_horizon && is_phaver() && has_property) {
      notes_.push_back(fmt::format(
          "`time-horizon` has no effect in SpaceEx's {}scenario phaver; set `scenario = supp` to "
          "apply it",
          configuration_.scenario ? "" : "default "));
      local_horizon.reset();
    }
    const std::optional<SourceRange> total_horizon =
        configuration_.get_scenario() == "simu" ? read_limit(configuration_.global_time_horizon)
                                                : std::nullopt;
    add_setting("local time", local_horizon, settings);
    if (total_horizon || !local_horizon) add_setting("time", total_horizon, settings);
  }

  /// Plots the first two output variables that are states.
  void add_plot(syntax::Settings& settings) {
    if (!configuration_.output_variables) return;
    const PathIndex paths = index_variables(system_, system_name_.get_text());
    std::string list(configuration_.output_variables->get_text());
    std::ranges::replace_if(
        list, [](char c) { return std::string_view(" \t\r\n").contains(c); }, ',');
    std::vector<std::string_view> axes;
    for (const auto part : std::views::split(list, ',')) {
      const std::optional<std::size_t> index = paths.find_index(std::string_view(part));
      if (index && axes.size() < 2) axes.push_back(system_.variables[*index].name.get_text());
    }
    if (!axes.empty())
      settings.append_range(parse_settings(configuration_sources_.add_source(
          fmt::format("gnuplot octagon {}", fmt::join(axes, ", ")),
          *configuration_.output_variables)));
  }

  SourcePool xml_sources_;
  SourcePool configuration_sources_;
  DiagnosticNotes& notes_;
  Configuration configuration_;
  syntax::Lexeme system_name_;
  System system_;
  bool is_network_;
};

}  // namespace
}  // namespace spaceex

bool is_spaceex(const Source& source) {
  const std::size_t first = source.text.find_first_not_of(std::string(byte_order_mark) + " \t\r\n");
  return first != std::string::npos && source.text[first] == '<';
}

CheckedModel read_spaceex(const Source& xml, const Source& configuration,
                          const ModelOverrides& overrides) {
  CheckedModel checked;
  spaceex::ModelReader reader(xml, configuration, checked.notes);
  ModelOverrides remaining_overrides = overrides;
  remaining_overrides.unsafe.reset();
  checked.model =
      check_model(reader.read_syntax_tree(overrides), remaining_overrides, checked.notes);
  return checked;
}

}  // namespace reachflow
