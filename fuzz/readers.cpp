// A libFuzzer target: every input must either be rejected with an InputError or yield a usable
// model.
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <tuple>

#include "core/certificate/check_certificate.h"
#include "core/verify/analysis_attempt.h"
#include "parser/parse.h"
#include "parser/saved/certificate_reader.h"
#include "parser/saved/counterexample_reader.h"
#include "parser/saved/flow_reader.h"
#include "parser/spaceex/spaceex_reader.h"
#include "writers/graph_writer.h"
#include "writers/model_writer.h"

namespace reachflow {
namespace {

Deadline make_short_deadline() {
  return {Deadline::Clock::now() + std::chrono::milliseconds(5), nullptr};
}

void exercise_model(const Model& model) {
  format_graphviz(model);
  format_model(model);
  WorkerPool workers(1);
  if (!model.specification.bounds.is_unbounded())
    run_analysis_attempt(model, {}, {{{}, make_short_deadline()}, {true, true}}, workers, nullptr);
}

void read_flow(const Source& source) {
  Model model;
  std::optional<SafetyChecker> checker;
  read_saved_flow(source, {}, [&](const Model& header, bool has_horizon) -> ExplorationSink& {
    return checker.emplace(model = header, nullptr, SafetyChecker::Options{has_horizon});
  });
}

/// A form feed separates an optional second file: the configuration of a SpaceEx model, a
/// certificate or a counterexample.
void read_input(std::string_view text) {
  const std::size_t separator = std::min(text.size(), text.find('\f'));
  const Source first{"first", std::string(text.substr(0, separator))};
  const Source second{"second", std::string(text.substr(std::min(separator + 1, text.size())))};
  if (is_spaceex(first)) return exercise_model(read_spaceex(first, second, {}).model);
  if (is_saved_flow(first)) return read_flow(first);
  const Model model = read_model(first, {}).model;
  if (second.text.empty()) return exercise_model(model);
  if (!model.specification.bounds.is_unbounded()) return (void)read_counterexample(second, model);
  WorkerPool workers(1);
  std::ignore =
      check_certificate(model, read_certificate(second, model), make_short_deadline(), workers);
}

}  // namespace
}  // namespace reachflow

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    reachflow::read_input({data, size});
  } catch (const reachflow::InputError&) {
    return 0;  // Rejection is a valid outcome.
  }
  return 0;
}
