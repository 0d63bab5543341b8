#include "parser/check_bounds.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/characters.h"

namespace reachflow {
namespace {

using syntax::Setting;

/// For horizons outside this range, error terms would underflow or overflow in double precision.
constexpr double min_horizon = 1e-50;
constexpr double max_horizon = 1e50;

std::int64_t check_jump_count(const Scope& scope, const Setting& setting) {
  return setting.values.empty() ? RunBounds::unbounded_jumps
                                : scope.check_integer(*setting.values.front().common, 0,
                                                      RunBounds::unbounded_jumps - 1);
}

RunBounds check_map_steps(const Scope& scope, const SettingTable& settings,
                          const SourceRange& source_range) {
  for (const Setting::Kind kind :
       {Setting::Kind::Time, Setting::Kind::LocalTime, Setting::Kind::MaxJumps}) {
    if (const Setting* const setting = settings[kind])
      throw InputError(
          setting->source_range,
          fmt::format("{} is not allowed in a discrete model, which is bounded only by `steps N`",
                      quote_text(setting->source_range)));
  }
  const Setting* const steps = settings[Setting::Kind::MapSteps];
  if (steps == nullptr)
    throw InputError(source_range, "the number of steps is missing; add `steps N` to `setting`");
  RunBounds bounds;
  bounds.max_jumps = check_jump_count(scope, *steps);
  if (!steps->values.empty()) bounds.horizon = scope.check_number(*steps->values.front().common);
  return bounds;
}

/// Returns nullopt for `unbounded`.
std::optional<Rational> check_horizon(const Scope& scope, const Setting& setting) {
  if (setting.values.empty()) return std::nullopt;
  Rational horizon = scope.check_number(*setting.values.front().common);
  if (horizon < 0)
    throw InputError(setting.source_range,
                     fmt::format("the horizon must be non-negative, but is {:g}", horizon.get_d()));
  if (horizon != 0 && (horizon < min_horizon || horizon > max_horizon)) {
    throw InputError(setting.source_range,
                     fmt::format("the horizon must be 0 or in [{}, {}], but is {:g}", min_horizon,
                                 max_horizon, horizon.get_d()));
  }
  return horizon;
}

/// Sets the total horizon of a model that specifies only `local_horizon`, unless it is unbounded.
void derive_horizon(const syntax::Model& tree, bool has_unsafe_set, RunBounds& bounds,
                    DiagnosticNotes& notes) {
  const auto has_jumps = [](const syntax::AutomatonBody& body) { return !body.jumps.empty(); };
  const std::int64_t jump_count =
      has_jumps(tree) || std::ranges::any_of(tree.automata, has_jumps) ? bounds.max_jumps : 0;
  const Rational total = *bounds.local_horizon * (Rational(jump_count) + 1);
  if ((jump_count != RunBounds::unbounded_jumps && total <= max_horizon) || total == 0) {
    bounds.horizon = total;
    bounds.horizon_origin = HorizonOrigin::Implied;
  } else if (!has_unsafe_set) {
    bounds.horizon = *bounds.local_horizon;
    bounds.horizon_origin = HorizonOrigin::Default;
    notes.push_back(
        fmt::format("total time is unbounded and there is no unsafe set, so the horizon defaults "
                    "to total time {:g}; set `time` or `max jumps` to extend it",
                    bounds.get_horizon().get_d()));
  }
}

}  // namespace

RunBounds check_bounds(const Scope& scope, const SettingTable& settings, const syntax::Model& tree,
                       bool has_unsafe_set) {
  if (tree.is_discrete) return check_map_steps(scope, settings, tree.source_range);
  if (const Setting* const steps = settings[Setting::Kind::MapSteps])
    throw InputError(
        steps->source_range,
        "`steps N` requires `discrete reachability`; for a step size write `fixed steps`");
  const Setting* const time = settings[Setting::Kind::Time];
  const Setting* const local_time = settings[Setting::Kind::LocalTime];
  if (time == nullptr && local_time == nullptr)
    throw InputError(tree.source_range, "the horizon is missing; add `time T` to `setting`");
  RunBounds bounds;
  if (time != nullptr) bounds.horizon = check_horizon(scope, *time);
  if (local_time != nullptr) bounds.local_horizon = check_horizon(scope, *local_time);
  if (const Setting* jumps = settings[Setting::Kind::MaxJumps]) {
    bounds.max_jumps = check_jump_count(scope, *jumps);
  } else if (tree.is_hybrid) {
    throw InputError(tree.source_range,
                     "the jump bound is missing; add `max jumps N` to `setting`");
  }
  if (time == nullptr && bounds.local_horizon)
    derive_horizon(tree, has_unsafe_set, bounds, scope.get_notes());
  return bounds;
}

}  // namespace reachflow
