// Builds the XML and the configuration of small SpaceEx models as strings, and reads them.
#pragma once

#include <string>
#include <string_view>

#include "core/verify/report.h"
#include "parser/check_model.h"

namespace reachflow::testing::spaceex_strings {

/// Returns a <location> whose id and name are both `name`.
std::string format_location(std::string_view name, const std::string& invariant,
                            const std::string& flow);

std::string format_transition(std::string_view source, std::string_view target,
                              const std::string& guard, const std::string& assignment = "",
                              const std::string& label = "");

/// Declares one real parameter for each letter of `variables`, and the label `s`.
std::string format_component(std::string_view id, std::string_view variables,
                             const std::string& body, std::string_view uncontrolled = "",
                             std::string_view constants = "");

std::string format_system(std::string_view variables, const std::string& body,
                          std::string_view uncontrolled = "", std::string_view constants = "");

/// Binds the components `p` and `q`, which declare the same `variables`.
std::string format_network(std::string_view variables, const std::string& components);

std::string format_configuration(std::string_view initially, std::string_view forbidden,
                                 std::string_view options = "scenario = supp\ntime-horizon = 10");

CheckedModel read_spaceex_strings(const std::string& xml, const std::string& configuration,
                                  const ModelOverrides& overrides = {});

/// Returns the verdict, and expects the same verdict for the model after conversion to the model
/// language.
Verdict verify_spaceex_strings(const std::string& xml, const std::string& configuration,
                               const ModelOverrides& overrides = {});

void expect_spaceex_error(const std::string& xml, const std::string& configuration,
                          const std::string& message, const ModelOverrides& overrides = {});

ModelOverrides make_overrides(const std::string& option, const std::string& text);

/// `x` increases to 1 in location `a`, then jumps to `b`, where it is constant.
std::string format_ramp_automaton(const std::string& assignment, const std::string& label = "");

std::string format_ramp_configuration(std::string_view forbidden = "x >= 5");

}  // namespace reachflow::testing::spaceex_strings
