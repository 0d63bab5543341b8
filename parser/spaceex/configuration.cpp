#include "parser/spaceex/configuration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <vector>

#include "parser/spelling_suggestion.h"

namespace reachflow::spaceex {
namespace {

struct ConfigurationField {
  std::string_view key;
  std::optional<SourceRange> Configuration::* value;
};

constexpr auto configuration_fields =
    std::to_array<ConfigurationField>({{"system", &Configuration::system},
                                       {"initially", &Configuration::initially},
                                       {"forbidden", &Configuration::forbidden},
                                       {"scenario", &Configuration::scenario},
                                       {"time-horizon", &Configuration::time_horizon},
                                       {"global-time-horizon", &Configuration::global_time_horizon},
                                       {"iter-max", &Configuration::iter_max},
                                       {"output-variables", &Configuration::output_variables}});

/// These select SpaceEx's algorithms, accuracy and files.
// clang-format off
constexpr auto tuning_keys = std::to_array<std::string_view>({
    "PLWL", "abs-err", "clustering", "compact-sections", "directions", "error-model",
    "flowpipe-filename", "flowpipe-simplify-concave", "flowpipe-simplify-convex",
    "flowpipe-tolerance", "flowpipe-tolerance-rel", "intersection-error", "intersection-error-rel",
    "intersection-method", "list-components", "map-zero-duration-jump-sets", "minbrak",
    "model-file", "ode-abs-tol", "ode-rel-tol", "output-error", "output-file", "output-format",
    "output-format-sfm", "output-system-file", "override-model-initial-states",
    "quantify-unused-jump-variables", "refine-max-iter", "rel-err", "sampling-time",
    "set-aggregation", "show-option-values", "simu-init-sampling-points", "simu-intern-algo",
    "split", "use-all-dirs", "verbosity"});
// clang-format on

constexpr auto scenarios = std::to_array<std::string_view>({"phaver", "supp", "stc", "simu"});

bool is_tuning_key(std::string_view key) {
  return std::ranges::contains(tuning_keys, key) || key.starts_with("nonlinear.");
}

/// `additional-options` is a command line, which could set any key.
void check_additional_options(const SourceRange& value) {
  for (const auto part : std::views::split(value.get_text(), ' ')) {
    const std::string_view argument(part);
    const bool is_short_option = argument.size() > 1 && argument[0] == '-' &&
                                 std::isalpha(static_cast<unsigned char>(argument[1])) != 0;
    const std::string_view option = argument.substr(0, argument.find('='));
    if (is_short_option || (option.starts_with("--") && !is_tuning_key(option.substr(2))))
      throw InputError(value, fmt::format("{:?} in `additional-options` may change the semantics; "
                                          "write it as a KEY = VALUE line",
                                          option));
  }
}

void set_value(Configuration& configuration, const SourceRange& key, const SourceRange& value) {
  if (is_tuning_key(key.get_text())) return;
  if (key.get_text() == "additional-options") return check_additional_options(value);
  const auto* const field =
      std::ranges::find(configuration_fields, key.get_text(), &ConfigurationField::key);
  if (field == configuration_fields.end()) {
    std::vector known_keys(std::from_range,
                           std::views::transform(configuration_fields, &ConfigurationField::key));
    known_keys.append_range(tuning_keys);
    throw InputError(key, fmt::format("unknown key {:?}{}", key.get_text(),
                                      format_spelling_suggestion(key.get_text(), known_keys)));
  }
  if (value.get_text().empty()) return;
  std::optional<SourceRange>& stored = configuration.*field->value;
  if (!stored) {
    stored = value;
  } else if (&stored != &configuration.output_variables) {  // SpaceEx draws one plot for each.
    throw InputError(key, fmt::format("`{}` is defined twice", key.get_text()));
  }
}

class ConfigurationScanner {
 public:
  explicit ConfigurationScanner(const Source& file) : file_(file), text_(file.text) {}

  Configuration scan_entries() const {
    Configuration configuration;
    std::size_t offset = text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    while ((offset = skip_comments(offset)) < text_.size()) {
      const std::size_t equals = find_first_of("=#\r\n", offset);
      const SourceRange key = trim_range(offset, equals);
      if (!text_.substr(equals).starts_with('='))
        throw InputError(key, "expected KEY = VALUE; a value of several lines needs quotes");
      const std::size_t begin = skip_characters(" \t", equals + 1);
      const bool is_quoted = text_.substr(begin).starts_with('"');
      offset = is_quoted ? find_quoted_end(begin) : find_unquoted_end(begin);
      set_value(configuration, key,
                is_quoted ? trim_range(begin + 1, offset - 1) : trim_range(begin, offset));
    }
    return configuration;
  }

 private:
  static constexpr std::string_view whitespace = " \t\r\n";

  std::size_t find_first_of(std::string_view characters, std::size_t offset) const {
    return std::min(text_.size(), text_.find_first_of(characters, offset));
  }
  std::size_t skip_characters(std::string_view characters, std::size_t offset) const {
    return std::min(text_.size(), text_.find_first_not_of(characters, offset));
  }
  std::size_t skip_comments(std::size_t offset) const {
    while (text_.substr(offset = skip_characters(whitespace, offset)).starts_with('#'))
      offset = find_first_of("\r\n", offset);
    return offset;
  }
  SourceRange trim_range(std::size_t begin, std::size_t end) const {
    begin = std::min(skip_characters(whitespace, begin), end);
    while (end > begin && whitespace.contains(text_[end - 1])) --end;
    return {&file_, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
  }

  std::size_t find_quoted_end(std::size_t begin) const {
    const std::size_t quote = find_first_of("\"", begin + 1);
    if (quote == text_.size())
      throw InputError(trim_range(begin, quote), "unterminated quoted value");
    const SourceRange trailing_text = trim_range(quote + 1, find_first_of("#\r\n", quote));
    if (!trailing_text.get_text().empty())
      throw InputError(trailing_text,
                       "text follows the closing quote; put the whole value in quotes");
    return quote + 1;
  }

  /// A value continues over a line break that is next to `&` or `|`.
  std::size_t find_unquoted_end(std::size_t begin) const {
    const auto is_connective = [](char character) { return character == '&' || character == '|'; };
    while (true) {
      const std::size_t end = find_first_of("#\r\n", begin);
      const std::string_view line = trim_range(begin, end).get_text();
      begin = skip_comments(end);
      if (begin == text_.size() || line.empty() ||
          !(is_connective(line.back()) || is_connective(text_[begin])))
        return end;
    }
  }

  const Source& file_;
  std::string_view text_;
};

}  // namespace

Configuration read_configuration(const Source& file) {
  if (file.text.contains('\0'))
    throw InputError({&file, 0, 0},
                     "this configuration is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  const Configuration configuration = ConfigurationScanner(file).scan_entries();
  if (!std::ranges::contains(scenarios, configuration.get_scenario()))
    throw InputError(*configuration.scenario, fmt::format("unknown scenario; expected one of {}",
                                                          fmt::join(scenarios, ", ")));
  return configuration;
}

}  // namespace reachflow::spaceex
