#include "parser/saved/flow_annotations.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>

namespace reachflow {
namespace {

/// Splits one `#:` line into whitespace-separated tokens.
class AnnotationTokenizer {
 public:
  explicit AnnotationTokenizer(const SourceRange& line)
      : line_(line), stream_(std::string(line.get_text().substr(2))) {}

  template <class T>
  T read_value() {
    T value{};
    if (!(stream_ >> value)) throw_syntax_error();
    return value;
  }

  /// The bounds are written in the shortest form that round-trips to the same doubles.
  Interval read_interval() {
    const auto lo = read_value<double>();
    const auto hi = read_value<double>();
    if (!(lo <= hi)) throw_syntax_error();
    return {lo, hi};
  }

  Rational read_rational() {
    Rational value;
    if (value.set_str(read_value<std::string>(), 10) != 0 || value.get_den() <= 0 || value < 0)
      throw_syntax_error();
    value.canonicalize();
    return value;
  }

  /// Returns an empty string at the end of the line.
  std::string read_optional_token() {
    std::string token;
    stream_ >> token;
    return token;
  }

  /// True if the next token is `flag`, false at the end of the line. Any other token is an error.
  bool read_flag(std::string_view flag) {
    const std::string token = read_optional_token();
    if (!token.empty() && token != flag) throw_syntax_error();
    return !token.empty();
  }

  std::string read_remaining_text() {
    std::string text;
    std::getline(stream_ >> std::ws, text);
    return text;
  }

  [[noreturn]] void throw_syntax_error() const {
    throw InputError(line_, "malformed `#:` annotation");
  }

 private:
  SourceRange line_;
  std::istringstream stream_;
};

FlowAnnotations::NodeAnnotation read_node_annotation(AnnotationTokenizer& tokenizer) {
  FlowAnnotations::NodeAnnotation entry;
  entry.index = tokenizer.read_value<std::size_t>();
  entry.entry_time = tokenizer.read_interval();
  const std::string origin = tokenizer.read_optional_token();
  if (origin == "initial") return entry;
  if (origin != "from") tokenizer.throw_syntax_error();
  entry.parent = tokenizer.read_value<std::size_t>();
  entry.jump_number = tokenizer.read_value<int>();
  entry.jump_time = tokenizer.read_interval();
  return entry;
}

VacuityAnnotation read_withdrawn_proof(AnnotationTokenizer& tokenizer) {
  const std::string subject = tokenizer.read_optional_token();
  VacuityAnnotation proof{.is_unsafe_set_empty = subject == "unsafe-set",
                          .reason = tokenizer.read_remaining_text()};
  if ((!proof.is_unsafe_set_empty && subject != "system") || proof.reason.empty())
    tokenizer.throw_syntax_error();
  return proof;
}

}  // namespace

void FlowAnnotations::read_line(const SourceRange& line) {
  AnnotationTokenizer tokenizer(line);
  const std::string key = tokenizer.read_optional_token();
  const auto assign_once = [&](auto& field, auto value) {
    if (field) throw InputError(line, fmt::format("duplicate annotation `#: {}`", key));
    field = std::move(value);
  };

  if (key == "reachflow-format") {
    has_format_version = true;
    if (const int version = tokenizer.read_value<int>(); version > max_format_version) {
      throw InputError(line, fmt::format("format version {} requires a newer version of reachflow; "
                                         "the maximum supported is {}",
                                         version, max_format_version));
    }
  } else if (key == "completed") {
    if (!incomplete_reason) incomplete_reason = "";
  } else if (!has_format_version) {
    return;  // An ordinary comment.
  } else if (key == "stopped") {
    incomplete_reason = "the saved analysis stopped: " + tokenizer.read_remaining_text();
  } else if (key == "withdrawn-proof") {
    assign_once(withdrawn_proof, read_withdrawn_proof(tokenizer));
  } else if (key == "horizon") {
    assign_once(horizon, tokenizer.read_rational());
  } else if (key == "local-horizon") {
    assign_once(local_horizon, tokenizer.read_rational());
    is_horizon_implied = tokenizer.read_flag("only");
  } else if (key == "jump-bound") {
    assign_once(max_jumps, tokenizer.read_value<std::int64_t>());
    cut_by_jump_bound = tokenizer.read_flag("reached");
  } else if (key == "segments") {
    assign_once(segment_count, tokenizer.read_value<std::size_t>());
  } else if (key == "visit") {
    nodes.push_back(read_node_annotation(tokenizer));
  } else if (key == "segment") {
    const auto [iterator, inserted] =
        segment_annotations.try_emplace(tokenizer.read_value<std::size_t>());
    if (!inserted) tokenizer.throw_syntax_error();
    iterator->second = {tokenizer.read_value<double>(), tokenizer.read_flag("real")
                                                            ? WitnessGuarantee::EveryPoint
                                                            : WitnessGuarantee::None};
  } else {
    tokenizer.throw_syntax_error();
  }
  if (!tokenizer.read_optional_token().empty()) tokenizer.throw_syntax_error();
}

}  // namespace reachflow
