#include "parser/check_model.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/model/transforms/dwell_time_bound.h"
#include "core/numeric/floating_point_environment.h"
#include "parser/ambiguity_resolver.h"
#include "parser/check_bounds.h"
#include "parser/check_initial_block.h"
#include "parser/check_invariants.h"
#include "parser/check_network.h"
#include "parser/check_saved_start.h"
#include "parser/check_sections.h"
#include "parser/check_settings.h"
#include "parser/check_unsafe.h"
#include "parser/component_checker.h"
#include "parser/declarations.h"
#include "parser/dialect.h"
#include "parser/omission_notes.h"
#include "parser/overridden_syntax.h"
#include "parser/parse.h"

namespace reachflow {
namespace {

Model make_empty_model(SystemKind kind) {
  Model model;
  model.system.kind = kind;
  return model;
}

SystemKind get_system_kind(const syntax::Model& tree) {
  return tree.is_hybrid     ? SystemKind::Hybrid
         : tree.is_discrete ? SystemKind::Discrete
                            : SystemKind::Continuous;
}

/// Assembles a `Model` from the results of the checks of each section.
class SemanticAnalyzer {
 public:
  SemanticAnalyzer(const syntax::Model& tree, const ModelOverrides& overrides,
                   DiagnosticNotes& notes)
      : tree_(tree),
        overrides_(overrides),
        notes_(notes),
        overridden_(tree, overrides, notes),
        model_(make_empty_model(get_system_kind(tree))),
        declarations_(tree, overrides.parameters, model_.system, notes) {}

  Model build_model() {
    const Scope& scope = declarations_.get_scope();
    const std::span<const NetworkMember> members = declarations_.get_members();
    const std::span<const syntax::SetBlock> unsafe_blocks = overridden_.get_unsafe_blocks();
    System& system = model_.system;
    Specification& specification = model_.specification;

    specification.bounds =
        check_bounds(scope, overridden_.get_settings(), tree_, !unsafe_blocks.empty());
    const std::optional<syntax::Model> initial_override = parse_initial_override();
    const syntax::Model& initial_tree = initial_override ? *initial_override : tree_;
    system.saved_start = check_saved_start(scope, initial_tree.initial);
    system.ltv_clock = declarations_.get_hidden_variables().clock;
    declarations_.add_time_bounds(specification.bounds);
    model_.output =
        check_output(scope, overridden_.get_settings(), system, overrides_.default_output_name);
    model_.solver.default_accuracy = check_mode_accuracy({});
    if (system.is_discrete()) model_.solver.default_accuracy.steps = {1, 1};

    ModeTable modes;
    Network network = build_network(modes);
    if (!unsafe_blocks.empty()) {
      specification.unsafe_set = std::make_shared<const UnsafeSet>(
          network, check_unsafe_blocks(scope, modes, system.is_hybrid(), unsafe_blocks));
    }
    add_omitted_mode_note(tree_, specification, notes_);
    std::vector<InitialSet> initial_sets = check_initial_block(
        {scope, modes, initial_tree, initial_override ? std::span<const NetworkMember>() : members},
        system, specification, network, declarations_.get_hidden_initial_ranges());
    model_.set_network(std::move(network), std::move(initial_sets));
    model_.output.writes_flow_maps = is_linear_format_applicable();
    check_network(model_, members);
    add_dwell_time_bound(model_);
    return std::move(model_);
  }

 private:
  std::optional<syntax::Model> parse_initial_override() const {
    if (!overrides_.initial) return std::nullopt;
    syntax::Model tree = parse_initial_blocks(*overrides_.initial);
    add_header_from_comment(*overrides_.initial, tree.initial);
    AmbiguityResolver(tree_, notes_).resolve_model(tree);
    return tree;
  }

  AccuracySettings check_mode_accuracy(const syntax::Settings& local) const {
    check_mode_settings(local);
    SettingTable settings = overridden_.get_settings();
    settings.add_block(local, notes_);
    const AccuracySettings configured =
        check_accuracy(declarations_.get_scope(), settings, model_.system);
    return overrides_.use_automatic_accuracy ? configured.make_automatic_settings() : configured;
  }

  /// Returns the `Location::accuracy_index` of a mode with the settings `local`.
  std::size_t add_location_accuracy(const syntax::Settings& local) {
    model_.solver.location_accuracies.push_back(check_mode_accuracy(local));
    return model_.solver.location_accuracies.size() - 1;
  }

  /// Registers the mode names in `modes`.
  Network build_network(ModeTable& modes) {
    const std::span<const NetworkMember> members = declarations_.get_members();
    Network network;
    network.variable_count = model_.system.get_dimension();
    members.empty() ? add_single_automaton(network, modes) : add_network_members(network, modes);
    std::vector<const syntax::AutomatonBody*> bodies(
        std::from_range, std::views::transform(members, &NetworkMember::body));
    if (bodies.empty()) bodies.push_back(&tree_);
    reject_implicit_definitions(model_.system, network, bodies);
    add_missing_equation_note(tree_, model_.system, network, notes_);
    return network;
  }

  void add_single_automaton(Network& network, ModeTable& modes) {
    ComponentChecker checker(declarations_.get_scope(), model_.system,
                             declarations_.get_hidden_variables(), 0);
    network.components.push_back(
        model_.system.is_hybrid()
            ? checker.check_automaton(
                  tree_, [&](const auto& local) { return add_location_accuracy(local); })
        : model_.system.is_discrete() ? checker.check_map(tree_.maps.front())
                                      : checker.check_continuous_system(tree_.odes.front()));
    modes.add_component("", tree_.modes);
  }

  void add_network_members(Network& network, ModeTable& modes) {
    int signal_count = 0;
    for (const NetworkMember& member : declarations_.get_members()) {
      ComponentChecker checker(member.scope, model_.system, declarations_.get_hidden_variables(),
                               signal_count);
      Component component = checker.check_automaton(
          *member.body, [&](const auto& local) { return add_location_accuracy(local); });
      component.name = member.automaton->name.get_text();
      signal_count = checker.get_signal_count();
      if (member.automaton->replaces) {
        network.abstractions.push_back(
            check_abstraction(member, std::move(component), declarations_.get_members()));
      } else {
        network.components.push_back(std::move(component));
        modes.add_component(member.prefix, member.body->modes);
      }
    }
    if (!network.has_representable_mode_ids())
      throw InputError(tree_.source_range,
                       "the mode count of the network exceeds the limit of 2^63");
  }

  /// Flow* saves `lti` and `ltv` models in its linear format, which cannot represent our
  /// extensions.
  bool is_linear_format_applicable() const {
    if (model_.system.has_modes() || model_.system.is_relational ||
        model_.specification.bounds.horizon.value_or(0) == 0 || model_.system.saved_start)
      return false;
    const std::string_view scheme = tree_.odes.front().scheme.get_text();
    const HiddenVariables& hidden = declarations_.get_hidden_variables();
    const std::size_t supported_hidden_count = hidden.constants.size() + (hidden.clock ? 1 : 0);
    const auto has_name_conflict = [&](const auto& input) {
      return input.first.ends_with('0') &&
             declarations_.get_scope().has_name(input.first.substr(0, input.first.size() - 1));
    };
    return (scheme == "lti" || scheme == "ltv") &&
           declarations_.get_hidden_initial_ranges().size() == supported_hidden_count &&
           std::ranges::none_of(hidden.constants, has_name_conflict) &&
           std::ranges::all_of(model_.system.automaton->get_initial_sets(),
                               [](const InitialSet& set) { return set.constraints.empty(); });
  }

  const syntax::Model& tree_;
  const ModelOverrides& overrides_;
  DiagnosticNotes& notes_;
  OverriddenSyntax overridden_;
  Model model_;
  Declarations declarations_;  ///< Adds the variables to `model_.system`.
};

}  // namespace

Model check_model(const syntax::Model& tree, const ModelOverrides& overrides,
                  DiagnosticNotes& notes) {
  const ScopedFloatingPointEnvironment environment;
  check_sections(tree, overrides.initial.has_value());
  return SemanticAnalyzer(tree, overrides, notes).build_model();
}

CheckedModel read_model(const Source& source, const ModelOverrides& overrides) {
  CheckedModel checked;
  syntax::Model tree = parse_model(source);
  select_dialect(tree, overrides.dialect, checked.notes);
  AmbiguityResolver(tree, checked.notes).resolve_model(tree);
  checked.model = check_model(tree, overrides, checked.notes);
  return checked;
}

}  // namespace reachflow
