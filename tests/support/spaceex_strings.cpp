#include "tests/support/spaceex_strings.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/verify/decide.h"
#include "parser/spaceex/spaceex_reader.h"
#include "tests/support/analysis.h"
#include "writers/model_writer.h"

namespace reachflow::testing::spaceex_strings {
namespace {

std::string format_element(std::string_view name, const std::string& text) {
  return fmt::format(
      "<{0}>{1}</{0}>", name,
      replace_all_occurrences(replace_all_occurrences(text, "&", "&amp;"), "<", "&lt;"));
}

}  // namespace

std::string format_location(std::string_view name, const std::string& invariant,
                            const std::string& flow) {
  return fmt::format("<location id='{0}' name='{0}'>{1}{2}</location>\n", name,
                     format_element("invariant", invariant), format_element("flow", flow));
}

std::string format_transition(std::string_view source, std::string_view target,
                              const std::string& guard, const std::string& assignment,
                              const std::string& label) {
  return fmt::format("<transition source='{}' target='{}'>{}{}{}</transition>\n", source, target,
                     format_element("label", label), format_element("guard", guard),
                     format_element("assignment", assignment));
}

std::string format_component(std::string_view id, std::string_view variables,
                             const std::string& body, std::string_view uncontrolled,
                             std::string_view constants) {
  std::string text = fmt::format("<component id='{}'><param name='s' type='label'/>", id);
  for (const char name : variables)
    text +=
        fmt::format("<param name='{}' type='real' local='false' dynamics='{}' controlled='{}'/>",
                    name, constants.contains(name) ? "const" : "any", !uncontrolled.contains(name));
  return text + '\n' + body + "</component>\n";
}

std::string format_system(std::string_view variables, const std::string& body,
                          std::string_view uncontrolled, std::string_view constants) {
  return "<sspaceex>" + format_component("system", variables, body, uncontrolled, constants) +
         "</sspaceex>";
}

std::string format_network(std::string_view variables, const std::string& components) {
  std::string maps = "<map key='s'>s</map>";
  for (const char name : variables) maps += fmt::format("<map key='{0}'>{0}</map>", name);
  const std::string binds = fmt::format(
      "<bind component='p' as='p'>{0}</bind><bind component='q' as='q'>{0}</bind>", maps);
  return "<sspaceex>" + components + format_component("system", variables, binds) + "</sspaceex>";
}

std::string format_configuration(std::string_view initially, std::string_view forbidden,
                                 std::string_view options) {
  return fmt::format("initially = \"{}\"\nforbidden = \"{}\"\niter-max = 6\n{}\n", initially,
                     forbidden, options);
}

CheckedModel read_spaceex_strings(const std::string& xml, const std::string& configuration,
                                  const ModelOverrides& overrides) {
  return read_spaceex({"m.xml", xml}, {"m.cfg", configuration}, overrides);
}

Verdict verify_spaceex_strings(const std::string& xml, const std::string& configuration,
                               const ModelOverrides& overrides) {
  const auto get_verdict = [](const Model& model) {
    const Deadline deadline(Deadline::Clock::now() + std::chrono::seconds(60), nullptr);
    return decide(model, {{}, deadline}).report.verdict.value();
  };
  const Model model = read_spaceex_strings(xml, configuration, overrides).model;
  const Verdict verdict = get_verdict(model);
  EXPECT_EQ(get_verdict(parse_test_model(format_model(model)).model), verdict)
      << format_model(model);
  return verdict;
}

void expect_spaceex_error(const std::string& xml, const std::string& configuration,
                          const std::string& message, const ModelOverrides& overrides) {
  EXPECT_THAT([&] { read_spaceex_strings(xml, configuration, overrides); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(message)));
}

ModelOverrides make_overrides(const std::string& option, const std::string& text) {
  ModelOverrides overrides;
  if (option == "--unsafe") {
    overrides.unsafe = {option, text};
  } else {
    (option == "--set" ? overrides.settings : overrides.parameters).push_back({option, text});
  }
  return overrides;
}

std::string format_ramp_automaton(const std::string& assignment, const std::string& label) {
  return format_location("a", "x <= 1", "x' == 1") + format_location("b", "", "x' == 0") +
         format_transition("a", "b", "x >= 1", assignment, label);
}

std::string format_ramp_configuration(std::string_view forbidden) {
  return format_configuration("loc() == a & x == 0", forbidden);
}

}  // namespace reachflow::testing::spaceex_strings
