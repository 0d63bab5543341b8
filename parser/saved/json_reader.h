// Functions shared by the readers of JSON files.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "core/model/system.h"
#include "parser/source.h"

template <>
struct fmt::formatter<nlohmann::json> : formatter<string_view> {
  auto format(const nlohmann::json& json, format_context& context) const {
    return formatter<string_view>::format(json.dump(), context);
  }
};

namespace reachflow::saved {

using Json = nlohmann::json;

/// Throws `std::invalid_argument` with the formatted message unless `condition` holds. A `Json`
/// argument is serialized only then.
template <class... Args>
void require_valid(bool condition, fmt::format_string<const Args&...> message,
                   const Args&... args) {
  if (!condition) throw std::invalid_argument(fmt::format(message, args...));
}

/// Throws if `text` is not JSON, exceeds the nesting limit, or repeats a key within an object.
inline Json parse_json(std::string_view text) {
  using Event = Json::parse_event_t;
  std::vector<std::set<std::string>> open_objects;  // The keys of each.
  // With a callback the parser scans an array after adding each object to it, which takes quadratic
  // time. This pass therefore discards every object.
  std::ignore = Json::parse(text, [&](int depth, Event event, const Json& value) {
    require_valid(depth <= limits::max_nesting_depth, "JSON nesting depth exceeds the limit of {}",
                  limits::max_nesting_depth);
    if (event == Event::object_start) open_objects.emplace_back();
    if (event == Event::object_end) open_objects.pop_back();
    if (event == Event::key && !open_objects.back().insert(value.get<std::string>()).second)
      throw std::invalid_argument(fmt::format("duplicate JSON key {}", value.dump()));
    return event != Event::object_end;
  });
  return Json::parse(text);
}

/// Unlike `get<int>`, rejects fractions and out-of-range numbers.
inline int read_integer(const Json& json) {
  const auto value = json.get<double>();
  if (value != std::trunc(value) || std::abs(value) > std::numeric_limits<int>::max())
    throw std::invalid_argument(fmt::format("{} is not a 32-bit integer", json.dump()));
  return static_cast<int>(value);
}

/// Parses a string such as "-3" or "1/3".
inline Rational read_rational(const Json& json) {
  Rational value;
  require_valid(value.set_str(json.get<std::string>(), 10) == 0 && value.get_den() != 0,
                "{} is not a rational number", json);
  value.canonicalize();
  return value;
}

inline ModeId read_mode(const Json& json, const System& system) {
  const std::optional<ModeId> mode =
      system.automaton->find_mode(json.is_null() ? "" : json.get<std::string>());
  require_valid(mode.has_value(), "mode {} is not declared in the model", json);
  return *mode;
}

/// Calls `read`, and converts its exceptions to an InputError at `source_range` that names
/// `file_kind`.
template <class Read>
auto read_json_with_source_range(const SourceRange& source_range, std::string_view file_kind,
                                 Read read) {
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    throw InputError(source_range, fmt::format("invalid {}: {}", file_kind, error.what()));
  } catch (const Json::exception& error) {
    throw InputError(source_range, fmt::format("malformed {}: {}", file_kind, error.what()));
  }
}

}  // namespace reachflow::saved
