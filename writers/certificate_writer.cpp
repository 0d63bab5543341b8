#include "writers/certificate_writer.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace reachflow {

void write_certificate(const System& system, const Certificate& certificate, StagedFile& file) {
  using Json = nlohmann::ordered_json;
  const PostOperatorSettings& settings = certificate.settings;
  Json settings_json{{"method", get_method_name(settings.method)},
                     {"effort", settings.hints.refinement_level}};
  if (settings.method == ProofMethod::Polyhedra) {
    settings_json["directions"] = settings.hints.directions;
  } else {
    settings_json.update({{"duration", settings.duration},
                          {"longest_step", settings.hints.max_step_size},
                          {"grain", settings.hints.cover_widths},
                          {"reach", settings.domain_radii}});
  }
  file << fmt::format("{{\"reachflow_certificate\":{},\"variables\":{},\n\"rule\":{},\n\"cells\":[",
                      Certificate::format_version, Json(system.variables).dump(),
                      settings_json.dump());
  for (const StateCell& cell : certificate.cells) {
    Json line{{"mode", system.automaton->get_mode(cell.mode).name}};
    for (const Interval& interval : cell.box)
      line["box"].push_back(Json::array({interval.get_lower(), interval.get_upper()}));
    for (const LinearConstraint& constraint : cell.constraints) {
      Json terms = Json::array();
      for (const auto& [axis, coefficient] : constraint.terms)
        terms.push_back(Json::array({axis, coefficient.get_str()}));
      line["faces"].push_back(
          Json::array({terms, relation_symbols.at(static_cast<std::size_t>(constraint.relation)),
                       constraint.bound.get_str()}));
    }
    file << (&cell == &certificate.cells.front() ? "\n" : ",\n") << line.dump();
  }
  file << "\n]}\n";
}

}  // namespace reachflow
