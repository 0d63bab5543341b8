#include "parser/saved/certificate_reader.h"

#include "core/flow/refinement_level.h"
#include "core/polyhedra/polyhedral_automaton.h"
#include "parser/saved/json_reader.h"

namespace reachflow {
namespace {

using saved::Json;
using saved::require_valid;

/// Checks the ranges of the `rule` of a method that integrates the flow.
void check_post_operator_settings(const PostOperatorSettings& settings, int dimension) {
  constexpr double min_value = 1e-50;
  constexpr double max_value = 1e50;
  constexpr double max_step_count = 1e7;
  const auto check_value = [&](std::string_view key, double value) {
    require_valid(value >= min_value && value <= max_value,
                  "the value {} of `{}` is outside [{}, {}]", value, key, min_value, max_value);
  };
  const auto check_values = [&](std::string_view key, const std::vector<double>& values) {
    require_valid(std::ssize(values) == dimension, "`{}` has {} values; expected {}", key,
                  values.size(), dimension);
    for (const double value : values) check_value(key, value);
  };
  check_value("duration", settings.duration);
  require_valid(settings.hints.max_step_size * max_step_count >= settings.duration,
                "`longest_step` {} is less than `duration` / {:g}", settings.hints.max_step_size,
                max_step_count);
  require_valid(settings.hints.refinement_level >= 0 &&
                    settings.hints.refinement_level <= RefinementLevel::max_level,
                "`effort` {} is outside [0, {}]", settings.hints.refinement_level,
                RefinementLevel::max_level);
  check_values("grain", settings.hints.cover_widths);
  check_values("reach", settings.domain_radii);
}

PostOperatorSettings read_post_operator_settings(const Json& json, const Model& model) {
  const auto* const method = std::ranges::find(method_names, json.at("method").get<std::string>());
  require_valid(method != method_names.end(), "unknown method {}", json.at("method"));
  if (*method == get_method_name(ProofMethod::Polyhedra)) {
    require_valid(!model.system.is_discrete(),
                  "the method `polyhedra` does not support discrete models");
    PostOperatorSettings settings{
        .method = ProofMethod::Polyhedra,
        .hints = {.refinement_level = saved::read_integer(json.at("effort")),
                  .directions = json.at("directions").get<std::vector<std::vector<double>>>()}};
    const int dimension = StateSpaceLayout(model.system, model.specification.bounds).dimension;
    for (const std::vector<double>& direction : settings.hints.directions)
      require_valid(std::ssize(direction) == dimension,
                    "an entry of `directions` has {} coordinates; expected {}", direction.size(),
                    dimension);
    return settings;
  }
  PostOperatorSettings settings{
      .method = static_cast<ProofMethod>(method - method_names.begin()),
      .duration = json.at("duration").get<double>(),
      .domain_radii = json.at("reach").get<std::vector<double>>(),
      .hints = {.max_step_size = json.at("longest_step").get<double>(),
                .refinement_level = saved::read_integer(json.at("effort")),
                .cover_widths = json.at("grain").get<std::vector<double>>()}};
  check_post_operator_settings(settings, model.system.get_dimension());
  return settings;
}

LinearConstraint read_linear_constraint(const Json& json, int dimension) {
  const auto* const relation = std::ranges::find(relation_symbols, json.at(1).get<std::string>());
  require_valid(relation != relation_symbols.end(), "unknown relation {} in `faces`", json.at(1));
  LinearConstraint constraint{
      {},
      static_cast<LinearConstraint::Relation>(relation - relation_symbols.begin()),
      saved::read_rational(json.at(2))};
  for (const Json& term : json.at(0)) {
    const int axis =
        constraint.terms
            .emplace_back(saved::read_integer(term.at(0)), saved::read_rational(term.at(1)))
            .first;
    require_valid(axis >= 0 && axis < dimension, "variable index {} in `faces` is outside [0, {})",
                  axis, dimension);
  }
  return constraint;
}

StateCell read_cell(const Json& json, const Model& model, ProofMethod method) {
  StateCell cell{saved::read_mode(json.at("mode"), model.system), {}};
  const auto read_bound = [](const Json& number, double default_value) {
    return number.is_null() ? default_value : number.get<double>();
  };
  for (const Json& range : json.at("box"))
    cell.box.emplace_back(read_bound(range.at(0), -infinity), read_bound(range.at(1), infinity));
  require_valid(std::ssize(cell.box) == model.system.get_dimension(),
                "the `box` of a cell has {} intervals; expected {}", cell.box.size(),
                model.system.get_dimension());
  require_valid(
      method == ProofMethod::Polyhedra || std::ranges::all_of(cell.box, &Interval::is_finite),
      "the `box` {} of a cell is not finite", json.at("box"));
  if (method != ProofMethod::Polyhedra || !json.contains("faces")) return cell;
  for (const Json& constraint : json.at("faces"))
    cell.constraints.push_back(read_linear_constraint(
        constraint, StateSpaceLayout(model.system, model.specification.bounds).dimension));
  return cell;
}

}  // namespace

Certificate read_certificate(const Source& source, const Model& model) {
  return saved::read_json_with_source_range({&source, 0, 0}, "certificate", [&] {
    const Json json = saved::parse_json(source.text);
    require_valid(json.at("reachflow_certificate") == Certificate::format_version,
                  "format version {} is not supported; expected {}",
                  json.at("reachflow_certificate"), Certificate::format_version);
    const Json variables(model.system.variables);
    require_valid(json.at("variables") == variables, "`variables` is {}, but the model has {}",
                  json.at("variables"), variables);
    Certificate certificate{read_post_operator_settings(json.at("rule"), model), {}};
    for (const Json& cell : json.at("cells"))
      certificate.cells.push_back(read_cell(cell, model, certificate.settings.method));
    return certificate;
  });
}

}  // namespace reachflow
