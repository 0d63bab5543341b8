#pragma once

#include <deque>
#include <span>
#include <vector>

#include "parser/check_model.h"
#include "parser/setting_table.h"

namespace reachflow {

/// The settings and unsafe blocks of a file, with the command-line overrides applied.
class OverriddenSyntax {
 public:
  /// `tree` and `overrides` must outlive this object.
  OverriddenSyntax(const syntax::Model& tree, const ModelOverrides& overrides,
                   DiagnosticNotes& notes);

  const SettingTable& get_settings() const { return settings_; }
  std::span<const syntax::SetBlock> get_unsafe_blocks() const { return unsafe_; }

 private:
  std::deque<syntax::Settings> setting_blocks_;
  SettingTable settings_;
  std::vector<syntax::SetBlock> unsafe_override_;
  std::span<const syntax::SetBlock> unsafe_;
};

}  // namespace reachflow
