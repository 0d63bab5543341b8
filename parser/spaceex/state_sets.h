#pragma once

#include "parser/scope.h"
#include "parser/spaceex/system.h"

namespace reachflow::spaceex {

/// Resolves the names in a configuration. A name may be a suffix of a dotted path, or have the
/// system's name as a prefix.
class PathIndex {
 public:
  PathIndex(std::string_view system_name, std::string_view entity_kind)
      : system_name_(system_name), entity_kind_(entity_kind) {}

  void add_path(std::string_view path, std::size_t index);
  std::optional<std::size_t> find_index(std::string_view name) const;
  /// Throws InputError if `name` is unknown or ambiguous.
  std::size_t get_index(const syntax::Lexeme& name) const;

 private:
  std::string_view system_name_;
  std::string_view entity_kind_;
  std::map<std::string, std::size_t, std::less<>> paths_;
  std::multimap<std::string, std::size_t, std::less<>> suffixes_;
};

PathIndex index_variables(const System& system, std::string_view system_name);

/// Parses the value of `initially` or `forbidden` as a union of state sets. Throws InputError.
std::vector<StateSet> read_state_sets(const Source& formula, const System& system,
                                      std::string_view system_name);

/// Parses `text`, the value of `--unsafe`, which is in the model language. Requires that no
/// instances have been merged. Throws InputError.
std::vector<StateSet> read_unsafe_sets(const Source& text, const System& system,
                                       std::string_view system_name, DiagnosticNotes& notes);

/// Replaces each element of `sets` that does not constrain the mode of instance `id`, and that
/// satisfies `is_selected`, by one set per mode. Throws InputError if the number of sets exceeds
/// its limit.
void enumerate_modes(std::vector<StateSet>& sets, const System& system, InstanceId id,
                     const std::function<bool(const StateSet&)>& is_selected = {});

}  // namespace reachflow::spaceex
