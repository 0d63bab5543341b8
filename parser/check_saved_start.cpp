#include "parser/check_saved_start.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "parser/characters.h"

namespace reachflow {
namespace {

bool has_heading_flag(const syntax::SetBlock& block, std::string_view flag) {
  return block.saved && std::ranges::contains(block.saved->flags, flag, &syntax::Lexeme::get_text);
}

}  // namespace

void add_header_from_comment(const Source& source, std::span<syntax::SetBlock> blocks) {
  constexpr std::string_view prefix = "# Contains every state at time ";
  const std::string_view text = source.text;
  const std::string_view first_comment = text.substr(0, text.find_first_of("\r\n", text.find('#')));
  if (!first_comment.contains(prefix)) return;
  const auto make_source_range = [&](std::size_t begin, std::size_t end) {
    return SourceRange{&source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
  };
  const std::size_t begin = first_comment.find(prefix) + prefix.size();
  const SourceRange time = make_source_range(
      begin, std::min(first_comment.size(), first_comment.find_first_not_of("0123456789.", begin)));
  if (time.get_text().find_first_not_of('.') != 0 || std::ranges::count(time.get_text(), '.') > 1)
    return;
  syntax::InitBlockHeader heading{{syntax::Expr::Kind::Number, 0, time, {}}, {}};
  if (const std::size_t flag = first_comment.find("cut runs short"); flag != std::string_view::npos)
    heading.flags.push_back(make_source_range(flag, flag + std::string_view("cut").size()));
  for (syntax::SetBlock& block : blocks) {
    if (!block.saved) block.saved = heading;
  }
}

std::optional<RestartMetadata> check_saved_start(const Scope& scope,
                                                 std::span<const syntax::SetBlock> blocks) {
  const auto first = std::ranges::find_if(blocks, [](const auto& block) { return !!block.saved; });
  if (first == blocks.end()) return std::nullopt;
  RestartMetadata start{scope.check_number(first->saved->time)};
  if (start.elapsed_time < 0)
    throw InputError(first->saved->time.source_range,
                     fmt::format("the saved time must be non-negative, but is {}",
                                 quote_text(first->saved->time.source_range)));
  for (const syntax::SetBlock& block : blocks) {
    if (!block.saved || scope.check_number(block.saved->time) != start.elapsed_time) {
      throw InputError(
          block.unbraced.source_range,
          fmt::format("this `init` block must have the same time as the first saved block, {}",
                      format_rational(start.elapsed_time)));
    }
    for (const syntax::Lexeme& flag : block.saved->flags) {
      if (flag.get_text() != "exact" && flag.get_text() != "cut")
        throw InputError(
            flag, fmt::format("unexpected '{}'; expected one of exact  cut  {{", flag.get_text()));
    }
    start.is_cut_by_jump_bound = start.is_cut_by_jump_bound || has_heading_flag(block, "cut");
  }
  DiagnosticNotes& notes = scope.get_notes();
  notes.push_back(
      fmt::format("the initial set was saved at time {:g}; the horizon and all reported times are "
                  "relative to that time",
                  start.elapsed_time.get_d()));
  if (start.is_cut_by_jump_bound)
    notes.emplace_back(
        "the saved set may omit runs that were truncated by the jump bound of its analysis");
  return start;
}

InitialSet::Origin get_origin(const syntax::SetBlock& block) {
  using enum InitialSet::Origin;
  return !block.saved                       ? Given
         : has_heading_flag(block, "exact") ? SavedExact
                                            : SavedOverApproximation;
}

std::vector<std::string> SavedHiddenValues::apply_to_initial_set(const System& system,
                                                                 InitialSet& set) const {
  const std::string local_time = system.get_local_time_name();
  for (const syntax::Lexeme& name : names) {
    // A parameter has a value and a range; the local time has only a value.
    const bool needs_range = name.get_text() != local_time;
    if (!values.contains(name.get_text()) || ranges.contains(name.get_text()) != needs_range)
      throw InputError(name,
                       fmt::format("'{}' is not a state variable of this model", name.get_text()));
  }
  std::map<std::string_view, Expression> unused = values;
  unused.erase(local_time);
  std::vector<std::string> independent;
  const auto assign_image = [&](int variable, const Expression& value) {
    set.domain[set.image[variable].get_index()] = {};
    set.image[variable] = value;
  };
  for (const int variable : system.get_parameters()) {
    const std::string& name = system.variables[variable];
    const RationalRange& range = system.hidden_ranges[variable - system.declared_count];
    if (unused.erase(name) > 0 && ranges.at(name).lo == range.lo &&
        ranges.at(name).hi == range.hi) {
      assign_image(variable, values.at(name));
    } else {
      independent.push_back(name);
    }
  }
  for (const std::string_view name : std::views::keys(unused)) independent.emplace_back(name);
  if (!independent.empty()) set.origin = InitialSet::Origin::SavedOverApproximation;

  // In a continuous model, local time equals total time.
  const Rational& elapsed = system.saved_start->elapsed_time;
  const Expression time_in_mode =
      values.contains(local_time)
          ? values.at(local_time)
          : Expression::make_constant({system.is_hybrid() ? Rational(0) : elapsed, elapsed});
  for (const std::optional<int>& clock : {system.ltv_clock, system.dwell_clock}) {
    if (clock) assign_image(*clock, time_in_mode);
  }
  return independent;
}

}  // namespace reachflow
