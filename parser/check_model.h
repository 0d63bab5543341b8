#pragma once

#include <deque>
#include <optional>
#include <string>

#include "core/model/model.h"
#include "parser/scope.h"

namespace reachflow {

/// Command-line overrides of a model. Each text is the content of the block that it overrides.
struct ModelOverrides {
  std::deque<Source> settings;
  std::deque<Source> parameters;
  std::optional<Source> unsafe;
  std::optional<Source> initial;           ///< Complete `init` blocks.
  std::optional<syntax::Dialect> dialect;  ///< Replaces the detected dialect.
  bool use_automatic_accuracy = false;     ///< Ignore the accuracy settings.
  std::string default_output_name = "out";
};

struct CheckedModel {
  Model model;
  DiagnosticNotes notes;  ///< Applied defaults, and differences from Flow*'s semantics.
};

/// `tree` must have its dialect selected and its ambiguities resolved. Throws InputError on invalid
/// input.
Model check_model(const syntax::Model& tree, const ModelOverrides& overrides,
                  DiagnosticNotes& notes);

/// Parses and checks a `.model` file. Throws InputError on invalid input.
CheckedModel read_model(const Source& source, const ModelOverrides& overrides);

}  // namespace reachflow
