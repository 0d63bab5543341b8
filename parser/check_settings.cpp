#include "parser/check_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "parser/characters.h"

namespace reachflow {
namespace {

using syntax::Setting;

double check_positive_number(const Scope& scope, const syntax::Expr& expr) {
  const Rational value = scope.check_number(expr);
  if (value <= 0)
    throw InputError(expr.source_range,
                     fmt::format("this value must be positive, but is {:g}", value.get_d()));
  return enclose_rational(value).get_upper();
}

/// Returns one value per variable. Variables that `values` omits get the maximum listed value.
template <class CheckValue>
auto check_per_variable_values(const Scope& scope, const syntax::SettingValues& values,
                               const System& system, CheckValue check_value) {
  if (values.common) return std::vector(system.get_dimension(), check_value(*values.common));
  std::map<int, decltype(check_value(syntax::Expr()))> listed;
  for (const auto& [name, value] : values.per_variable) {
    if (!listed.emplace(scope.get_state_index(name, system.declared_count), check_value(value))
             .second) {
      throw InputError(name, fmt::format("'{}' is listed twice", name.get_text()));
    }
  }
  std::vector result(system.get_dimension(), std::ranges::max(std::views::values(listed)));
  for (const auto& [variable, value] : listed) result[variable] = value;
  return result;
}

AccuracySettings::StepRange check_steps(const Scope& scope, const Setting& setting) {
  const AccuracySettings::StepRange steps{
      check_positive_number(scope, *setting.values.front().common),
      check_positive_number(scope, *setting.values.back().common)};
  if (steps.min_step > steps.max_step)
    throw InputError(
        setting.source_range,
        fmt::format("the min step {:g} exceeds the max step {:g}", steps.min_step, steps.max_step));
  return steps;
}

AccuracySettings::OrderRange check_orders(const Scope& scope, const Setting& setting,
                                          const System& system) {
  const auto check_order = [&](const syntax::Expr& expr) {
    return static_cast<int>(scope.check_integer(expr, 1, limits::max_order));
  };
  AccuracySettings::OrderRange orders{
      check_per_variable_values(scope, setting.values.front(), system, check_order),
      check_per_variable_values(scope, setting.values.back(), system, check_order),
      !setting.values.back().common};
  if (!std::ranges::equal(orders.min_orders, orders.max_orders, std::less_equal<>())) {
    throw InputError(setting.source_range, "the min order of a variable exceeds its max order");
  }
  return orders;
}

PlotSettings check_plot(const Scope& scope, const Setting& setting, const System& system) {
  PlotSettings plot;
  if (setting.lexemes[0].get_text() == "matlab") plot.format = PlotSettings::Format::Matlab;
  if (setting.lexemes[1].get_text() == "interval") plot.shape = PlotSettings::Shape::Interval;
  if (setting.lexemes[1].get_text() == "grid") {
    plot.shape = PlotSettings::Shape::Grid;
    plot.grid_size = static_cast<int>(
        scope.check_integer(*setting.values.front().common, 1, limits::max_grid_size));
  }
  const auto states = std::span(system.variables).first(system.declared_count);
  const std::span axes = std::span(setting.lexemes).subspan(2);
  if (axes.size() > 2)
    scope.get_notes().emplace_back(
        fmt::format("only the first 2 of {} axes are plotted", axes.size()));
  // A single axis is plotted against time.
  plot.axes[0] = system.get_time_axis();
  for (std::size_t i = axes.size() == 1 ? 1 : 0; i < plot.axes.size(); ++i) {
    const syntax::Lexeme& axis = axes[std::min(i, axes.size() - 1)];
    const bool is_time = axis.get_text() == "t" && std::ranges::count(states, "t") == 0;
    plot.axes[i] =
        is_time ? system.get_time_axis() : scope.get_state_index(axis, system.declared_count);
  }
  return plot;
}

}  // namespace

void check_mode_settings(const syntax::Settings& block) {
  for (const Setting& setting : block) {
    if (setting.kind > Setting::Kind::Precision)
      throw InputError(setting.source_range,
                       fmt::format("{} cannot be set per mode; only accuracy settings can",
                                   quote_text(setting.source_range)));
  }
}

AccuracySettings check_accuracy(const Scope& scope, const SettingTable& settings,
                                const System& system) {
  AccuracySettings accuracy;
  if (const Setting* steps = settings[Setting::Kind::Steps])
    accuracy.steps = check_steps(scope, *steps);
  if (const Setting* orders = settings[Setting::Kind::Orders])
    accuracy.orders = check_orders(scope, *orders, system);
  if (const Setting* remainder = settings[Setting::Kind::Remainder]) {
    accuracy.remainder_estimate = check_per_variable_values(
        scope, remainder->values.front(), system, [&](const syntax::Expr& expr) {
          return expr.kind == syntax::Expr::Kind::Range
                     ? enclose_rational(scope.check_range(expr)).get_magnitude()
                     : check_positive_number(scope, expr);
        });
  }
  if (const Setting* cutoff = settings[Setting::Kind::Cutoff])
    accuracy.cutoff = check_positive_number(scope, *cutoff->values.front().common);
  if (const Setting* precondition = settings[Setting::Kind::Precondition]) {
    accuracy.qr_precondition = precondition->lexemes.front().get_text() == "QR";
  }
  if (const Setting* precision = settings[Setting::Kind::Precision]) {
    accuracy.precision =
        static_cast<int>(scope.check_integer(*precision->values.front().common, 1, 1'000'000));
  }
  return accuracy;
}

OutputSettings check_output(const Scope& scope, const SettingTable& settings, const System& system,
                            std::string default_output_name) {
  OutputSettings output;
  output.name = std::move(default_output_name);
  output.plot.axes =
      system.declared_count > 1 ? std::array{0, 1} : std::array{system.get_time_axis(), 0};
  if (const Setting* plot = settings[Setting::Kind::Plot])
    output.plot = check_plot(scope, *plot, system);
  if (const Setting* print = settings[Setting::Kind::Print])
    output.prints_steps = print->lexemes.front().get_text() == "on";
  if (const Setting* output_setting = settings[Setting::Kind::Output]) {
    const std::string_view keyword = output_setting->lexemes.front().get_text();
    output.writes_plot = keyword == "output" || keyword == "plot";
    output.writes_flowpipes = keyword == "output" || keyword == "tm";
    if (keyword != "no") output.name = output_setting->lexemes.back().get_text();
  }
  return output;
}

}  // namespace reachflow
