#pragma once

#include <string>

#include "core/model/model.h"

namespace reachflow {

/// Returns a text in the model language with the same system and specification as `model`.
/// Parameters with a single value are inlined, and local variables become global ones with dotted
/// names.
std::string format_model(const Model& model);

/// Returns a hash of `salt` and the text of `model` without its output settings. It detects
/// accidental mismatches, and is not cryptographic.
std::string compute_problem_fingerprint(Model model, std::string_view salt);

}  // namespace reachflow
