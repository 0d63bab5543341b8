#pragma once

#include <map>

#include "parser/notes.h"
#include "parser/syntax.h"

namespace reachflow {

/// Holds at most one setting of each kind, as pointers into syntax trees.
class SettingTable {
 public:
  /// Overrides the settings of earlier blocks. Only accuracy settings may be repeated within
  /// `block`.
  void add_block(const syntax::Settings& block, DiagnosticNotes& notes);
  const syntax::Setting* operator[](syntax::Setting::Kind kind) const;

  /// Reinterprets `time` as `local time`, unless `local time` is also set.
  void make_time_local();
  void remove_setting(syntax::Setting::Kind kind) { settings_.erase(kind); }

 private:
  std::map<syntax::Setting::Kind, const syntax::Setting*> settings_;
};

}  // namespace reachflow
