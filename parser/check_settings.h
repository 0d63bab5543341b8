// Semantic analysis of the accuracy and output settings. Each function throws InputError on invalid
// input.
#pragma once

#include "core/model/accuracy_settings.h"
#include "core/model/output_settings.h"
#include "core/model/system.h"
#include "parser/scope.h"
#include "parser/setting_table.h"

namespace reachflow {

/// Throws InputError if `block` has a setting that is not allowed for a single mode.
void check_mode_settings(const syntax::Settings& block);

// These require that the variables of `system` are declared.
AccuracySettings check_accuracy(const Scope& scope, const SettingTable& settings,
                                const System& system);
OutputSettings check_output(const Scope& scope, const SettingTable& settings, const System& system,
                            std::string default_output_name);

}  // namespace reachflow
