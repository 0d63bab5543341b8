#include "parser/setting_table.h"

#include <fmt/core.h>

#include <set>

namespace reachflow {

void SettingTable::add_block(const syntax::Settings& block, DiagnosticNotes& notes) {
  std::set<syntax::Setting::Kind> seen_kinds;
  for (const syntax::Setting& setting : block) {
    const std::size_t previous_count = seen_kinds.size();
    // HyPro files may repeat a tuning setting, which does not affect the verification problem.
    const bool is_tuning = setting.kind <= syntax::Setting::Kind::Precision ||
                           setting.kind == syntax::Setting::Kind::Foreign;
    if (!seen_kinds.insert(setting.kind).second && !is_tuning) {
      throw InputError(setting.source_range,
                       fmt::format("duplicate setting; it was already set on line {}",
                                   settings_[setting.kind]->source_range.get_line_number()));
    }
    if (setting.kind == syntax::Setting::Kind::Foreign) {
      notes.push_back(fmt::format("line {}: `{}` is a setting of another tool, and is ignored",
                                  setting.source_range.get_line_number(),
                                  setting.source_range.get_text()));
    } else if (seen_kinds.size() == previous_count) {
      notes.push_back(fmt::format("line {}: this setting overrides the one on line {}",
                                  setting.source_range.get_line_number(),
                                  settings_[setting.kind]->source_range.get_line_number()));
    }
    settings_[setting.kind] = &setting;
  }
}

const syntax::Setting* SettingTable::operator[](syntax::Setting::Kind kind) const {
  const auto iterator = settings_.find(kind);
  return iterator == settings_.end() ? nullptr : iterator->second;
}

void SettingTable::make_time_local() {
  if (settings_.contains(syntax::Setting::Kind::LocalTime)) return;
  if (const auto time = settings_.extract(syntax::Setting::Kind::Time))
    settings_[syntax::Setting::Kind::LocalTime] = time.mapped();
}

}  // namespace reachflow
