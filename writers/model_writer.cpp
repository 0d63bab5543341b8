#include "writers/model_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/model/fingerprint.h"
#include "core/model/transforms/dwell_time_bound.h"
#include "writers/model_syntax.h"

namespace reachflow {
namespace {

class ModelWriter {
 public:
  explicit ModelWriter(const Model& model)
      : model_(model),
        network_(strip_dwell_time_bound(model.system)),
        dimension_(model.system.get_dimension()),
        names_(model.system.variables) {
    for (int i = model.system.declared_count; i < dimension_; ++i) {
      if (names_[i].starts_with('(') && i != model.system.dwell_clock)
        names_[*(clock_ = i)] = make_unique_name("clock");
    }
    names_ = append_primed_names(std::move(names_));
  }

  std::string write_model() {
    open_block(fmt::format("{} reachability", get_keyword(model_.system.kind)));
    write_declarations();
    write_settings();
    const Component& first = network_.components.front();
    if (model_.system.is_discrete()) {
      write_update("map", first.locations.front().edges.front().reset, ":=");
    } else if (!model_.system.has_modes()) {
      write_flow(first.locations.front().flow);
    } else if (first.name.empty()) {
      write_automaton_body(first);
    } else {
      write_automata();
    }
    const std::span<const InitialSet> sets = model_.system.automaton->get_initial_sets();
    const bool is_exact = !std::ranges::contains(sets, InitialSet::Origin::SavedOverApproximation,
                                                 &InitialSet::origin);
    open_block(model_.system.saved_start ? format_init_heading(*model_.system.saved_start, is_exact)
                                         : "init");
    for (const InitialSet& set : sets) write_initial_set(set);
    close_block();
    close_block();
    if (model_.specification.has_unsafe_set()) write_unsafe_block();
    return std::move(text_);
  }

 private:
  void write_line(std::string_view text) {
    text_.append(2 * indent_level_, ' ').append(text) += '\n';
  }
  void open_block(std::string_view heading) {
    if (!heading.empty()) write_line(heading);
    write_line("{");
    ++indent_level_;
  }
  void close_block() {
    --indent_level_;
    write_line("}");
  }

  std::string make_unique_name(std::string name) const {
    while (std::ranges::count(names_, name) > 0) name += '_';
    return name;
  }

  /// Joins the comparisons with `&`, so that the parser cannot merge adjacent ones.
  std::string format_conjunction(const Conjunction& constraints) const {
    std::vector<std::string> parts;
    for (const Constraint& constraint : constraints)
      std::ranges::move(format_comparisons(constraint, names_), std::back_inserter(parts));
    return fmt::format("{{ {}{}}}", fmt::join(parts, " & "), parts.empty() ? "" : " ");
  }

  void write_declarations() {
    std::vector states(names_.begin(), names_.begin() + model_.system.declared_count);
    if (clock_ && !model_.system.is_discrete()) states.push_back(names_[*clock_]);
    write_line(fmt::format("state var {}", fmt::join(states, ", ")));
    for (const int parameter : model_.system.get_parameters())
      write_line(fmt::format("par {{ {} }}", format_parameter_range(model_.system, parameter)));
  }

  template <class Value>
  std::string format_per_variable(const std::vector<Value>& values) const {
    if (std::ranges::count(values, values.front()) == std::ssize(values))
      return fmt::format("{}", values.front());
    std::vector<std::string> parts;
    for (int i = 0; i < model_.system.declared_count; ++i)
      parts.push_back(fmt::format("{}: {}", names_[i], values[i]));
    return fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }

  void write_accuracy(const AccuracySettings& accuracy) {
    if (const auto& steps = accuracy.steps; steps && !model_.system.is_discrete()) {
      // The parser rounded the step sizes up; 15 digits recover the original literals.
      write_line(steps->min_step == steps->max_step
                     ? fmt::format("fixed steps {:.15g}", steps->max_step)
                     : fmt::format("adaptive steps {{ min {:.15g}, max {:.15g} }}", steps->min_step,
                                   steps->max_step));
    }
    if (const auto& orders = accuracy.orders) {
      write_line(orders->min_orders == orders->max_orders
                     ? "fixed orders " + format_per_variable(orders->min_orders)
                     : fmt::format("adaptive orders {{ min {}, max {} }}",
                                   format_per_variable(orders->min_orders),
                                   format_per_variable(orders->max_orders)));
    }
    if (accuracy.remainder_estimate && std::ranges::min(*accuracy.remainder_estimate) > 0)
      write_line("remainder estimation " + format_per_variable(*accuracy.remainder_estimate));
    if (accuracy.cutoff) write_line(fmt::format("cutoff {:.15g}", *accuracy.cutoff));
    if (accuracy.qr_precondition)
      write_line(*accuracy.qr_precondition ? "QR precondition" : "identity precondition");
    if (accuracy.precision) write_line(fmt::format("precision {}", *accuracy.precision));
  }

  void write_settings() {
    const RunBounds& bounds = model_.specification.bounds;
    open_block("setting");
    const std::string jump_bound =
        !bounds.has_jump_bound() ? "unbounded" : std::to_string(bounds.max_jumps);
    if (!model_.system.is_discrete() && bounds.horizon_origin == HorizonOrigin::Given)
      write_line("time " +
                 (bounds.is_unbounded() ? "unbounded" : format_rational(bounds.get_horizon())));
    if (bounds.local_horizon) write_line("local time " + format_rational(*bounds.local_horizon));
    if (model_.system.has_modes())
      write_line((model_.system.is_discrete() ? "steps " : "max jumps ") + jump_bound);
    write_accuracy(model_.solver.default_accuracy);
    write_line(format_plot_setting(model_.system, model_.output.plot));
    const OutputSettings& output = model_.output;
    write_line(output.writes_plot || output.writes_flowpipes
                   ? fmt::format("{}output {}",
                                 !output.writes_plot        ? "tm "
                                 : !output.writes_flowpipes ? "plot "
                                                            : "",
                                 format_output_name(model_.output))
                   : "no output");
    if (output.prints_steps) write_line("print on");
    close_block();
  }

  void write_update(std::string_view heading, const UpdateRelation& update,
                    std::string_view assignment_operator) {
    open_block(heading);
    for (const auto& [variable, value] : update.equations) {
      if (variable != clock_ || !model_.system.is_discrete())
        write_line(fmt::format("{}' {} {}", names_[variable], assignment_operator,
                               value.to_string(names_)));
    }
    for (const Constraint& constraint : update.relation) {
      for (const std::string& comparison : format_comparisons(constraint, names_))
        write_line((text_.ends_with("{\n") ? "" : "& ") + comparison);
    }
    close_block();
  }

  void write_flow(UpdateRelation flow) {
    int signal_count = 0;
    for (Equation& equation : flow.equations)
      equation.value = equation.value.replace_signals(2 * dimension_, signal_count);
    if (signal_count == 0) return write_update("nonpoly ode", flow, "=");
    while (std::ssize(names_) < 2 * dimension_ + signal_count)
      names_.push_back(
          make_unique_name(fmt::format("input{}", names_.size() - 2 * dimension_ + 1)));
    open_block("nonpoly ode");
    write_update(
        fmt::format("time-var {{ {} }}",
                    fmt::join(std::span(names_).subspan(2 * dimension_, signal_count), ", ")),
        flow, "=");
    close_block();
  }

  void write_jump(const Component& component, const Location& location, const Edge& edge) {
    write_line(fmt::format("{} -> {}", location.name, component.locations[edge.target].name));
    ++indent_level_;
    if (!edge.label.empty()) write_line(fmt::format("label {{ {} }}", edge.label));
    if (!edge.guard.empty()) write_line("guard " + format_conjunction(edge.guard));
    if (!edge.reset.equations.empty() || !edge.reset.relation.empty())
      write_update("reset", edge.reset, ":=");
    if (edge.is_urgent) write_line("urgent");
    if (!edge.aggregation.uses_parallelotope) write_line("interval aggregation");
    std::string normals;
    for (const std::vector<double>& normal : edge.aggregation.template_normals) {
      std::vector<std::string> parts;
      for (int i = 0; i < model_.system.declared_count; ++i)
        parts.push_back(fmt::format("{}: {}", names_[i], normal[i]));
      normals += fmt::format("[{}] ", fmt::join(parts, ", "));
    }
    if (!normals.empty()) write_line("parallelotope aggregation { " + normals + "}");
    --indent_level_;
  }

  void write_automaton_body(const Component& component) {
    if (!component.name.empty() && !component.labels.empty())
      write_line(fmt::format("label {{ {} }}", fmt::join(component.labels, ", ")));
    open_block("modes");
    std::map<int, std::pair<const Location*, const Edge*>> edges;
    for (const Location& location : component.locations) {
      open_block(location.name);
      if (location.accuracy_index) {
        open_block("setting");
        write_accuracy(model_.solver.get_accuracy(location.accuracy_index));
        close_block();
      }
      write_flow(location.flow);
      if (!location.invariant.empty()) write_line("inv " + format_conjunction(location.invariant));
      if (location.is_urgent) write_line("urgent");
      close_block();
      for (const Edge& edge : location.edges) edges[edge.number] = {&location, &edge};
    }
    close_block();
    open_block("jumps");
    for (const auto& [number, entry] : edges) write_jump(component, *entry.first, *entry.second);
    close_block();
  }

  void write_automata() {
    for (const Component& component : network_.components) {
      open_block("automaton " + component.name);
      write_automaton_body(component);
      close_block();
    }
    for (const Abstraction& abstraction : network_.abstractions) {
      std::vector<std::string_view> assumed;
      for (const std::size_t c : abstraction.assumed_components)
        assumed.emplace_back(network_.components[c].name);
      open_block(fmt::format("automaton {} for {}{}{}", abstraction.automaton.name,
                             network_.components[abstraction.replaced_component].name,
                             assumed.empty() ? "" : " assuming ", fmt::join(assumed, ", ")));
      write_automaton_body(abstraction.automaton);
      write_line(fmt::format("init {{ {} {{ }} }}",
                             abstraction.automaton.locations[abstraction.initial_location].name));
      close_block();
    }
  }

  void write_initial_set(const InitialSet& set) {
    open_block(format_mode(model_.system, set.mode));
    const bool is_box = std::ssize(set.domain) == dimension_ &&
                        std::ranges::all_of(std::views::iota(0, dimension_),
                                            [&](int i) { return set.image[i].is_variable(i); });
    for (int i = 0; i < model_.system.declared_count && is_box; ++i) {
      if (std::ranges::count(set.unbounded_variables, i) == 0)
        write_line(fmt::format("{} in {}", names_[i], format_rational_range(set.domain[i])));
    }
    is_box ? write_restricted_parameters(set) : write_taylor_model(set);
    if (model_.system.ltv_clock && !model_.system.saved_start)
      write_line(names_[*model_.system.ltv_clock] + " = 0");
    for (const Constraint& constraint : set.constraints) {
      for (const std::string& comparison : format_comparisons(constraint, names_))
        write_line("& " + comparison);
    }
    close_block();
  }

  /// A constraint in `init` may restrict a parameter to a subset of its declared range.
  void write_restricted_parameters(const InitialSet& box) {
    for (const int parameter : model_.system.get_parameters()) {
      const RationalRange& declared =
          model_.system.hidden_ranges[parameter - model_.system.declared_count];
      const RationalRange& range = box.domain[parameter];
      if (range.lo != declared.lo || range.hi != declared.hi)
        write_line(fmt::format("{} in {}", names_[parameter], format_rational_range(range)));
    }
  }

  /// The last coordinates of `set.domain` are the hidden variables.
  void write_taylor_model(const InitialSet& set) {
    const std::size_t coordinate_count = set.domain.size() - model_.system.hidden_ranges.size();
    std::vector<std::string> coordinates;
    // The parser adds `local_t` unless it is declared, so declaring it preserves the number of
    // coordinates.
    for (std::size_t l = 0; l < coordinate_count; ++l)
      coordinates.push_back(
          make_unique_name(l + 1 < coordinate_count ? fmt::format("a{}", l + 1) : "local_t"));
    write_line(fmt::format("tm var {}", fmt::join(coordinates, ", ")));
    coordinates.insert(coordinates.end(), names_.begin() + model_.system.declared_count,
                       names_.begin() + dimension_);
    for (int i = 0; i < model_.system.declared_count; ++i)
      write_line(fmt::format("{} = {}", names_[i], set.image[i].to_string(coordinates)));
    for (std::size_t l = 0; l < coordinate_count; ++l)
      write_line(fmt::format("{} in {}", coordinates[l], format_rational_range(set.domain[l])));
    if (model_.system.saved_start) write_saved_hidden_values(set, coordinates);
  }

  void write_saved_hidden_values(const InitialSet& set, std::span<const std::string> coordinates) {
    const auto write_value = [&](std::string_view name, int variable) {
      write_line(fmt::format("{} = {}", name, set.image[variable].to_string(coordinates)));
    };
    for (const int parameter : model_.system.get_parameters()) {
      if (set.image[parameter].get_kind() == Expression::NodeKind::Variable) continue;
      write_value(names_[parameter], parameter);
      write_line(format_parameter_range(model_.system, parameter));
    }
    if (model_.system.ltv_clock)
      write_value(names_[*model_.system.ltv_clock], *model_.system.ltv_clock);
    if (model_.system.dwell_clock)
      write_value(model_.system.get_local_time_name(), *model_.system.dwell_clock);
  }

  void write_unsafe_block() {
    open_block("unsafe");
    for (const UnsafeRegion& region : model_.specification.get_unsafe_regions()) {
      const std::string locations = format_locations(model_.system, region.locations);
      write_line(locations + (locations.empty() ? "" : " ") +
                 format_conjunction(region.constraints));
    }
    close_block();
  }

  const Model& model_;
  Network network_;
  int dimension_;
  std::vector<std::string> names_;  ///< Variables, primed variables, named inputs.
  std::optional<int> clock_;        ///< A hidden variable that is not a parameter.
  std::string text_;
  std::size_t indent_level_ = 0;
};

}  // namespace

std::string format_model(const Model& model) { return ModelWriter(model).write_model(); }

std::string compute_problem_fingerprint(Model model, std::string_view salt) {
  model.output = {"-", {}};
  return hash_text(std::string(salt) + format_model(model));
}

}  // namespace reachflow
