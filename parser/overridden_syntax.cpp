#include "parser/overridden_syntax.h"

#include <algorithm>
#include <ranges>

#include "parser/ambiguity_resolver.h"
#include "parser/parse.h"

namespace reachflow {

OverriddenSyntax::OverriddenSyntax(const syntax::Model& tree, const ModelOverrides& overrides,
                                   DiagnosticNotes& notes)
    : unsafe_(tree.unsafe) {
  if (overrides.unsafe) {
    AmbiguityResolver(tree, notes)
        .resolve_unsafe_block(unsafe_override_.emplace_back(parse_unsafe_block(*overrides.unsafe)));
    unsafe_ = unsafe_override_;
  }
  settings_.add_block(tree.settings, notes);
  for (const Source& source : overrides.settings) setting_blocks_.push_back(parse_settings(source));
  if (tree.dialect != syntax::Dialect::Flowstar) {
    using Kind = syntax::Setting::Kind;
    settings_.make_time_local();
    // These dialects have one horizon, which `time` on the command line replaces with total time.
    if (settings_[Kind::Time] == nullptr &&
        std::ranges::contains(setting_blocks_ | std::views::join, Kind::Time,
                              &syntax::Setting::kind))
      settings_.remove_setting(Kind::LocalTime);
  }
  for (const syntax::Settings& block : setting_blocks_) settings_.add_block(block, notes);
}

}  // namespace reachflow
