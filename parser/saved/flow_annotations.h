#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "core/numeric/rational.h"
#include "core/sets/constrained_image_set.h"
#include "core/verify/report.h"
#include "parser/source.h"

namespace reachflow {

/// The content of the `#:` lines of a .flow file. docs/files.md defines them.
struct FlowAnnotations {
  static constexpr int max_format_version = 2;

  /// The parent, the jump and the entry time of a reach tree node.
  struct NodeAnnotation {
    std::size_t index = 0;
    std::optional<std::size_t> parent;
    int jump_number = 0;
    Interval jump_time;
    Interval entry_time;
  };
  /// The start time and the witness guarantee of a segment. They carry over to subsequent segments.
  struct SegmentAnnotation {
    Interval local_time;
    WitnessGuarantee witness_guarantee = WitnessGuarantee::None;
  };

  bool has_format_version = false;  ///< False for files written by Flow*.
  std::optional<Rational> horizon;
  std::optional<Rational> local_horizon;
  bool is_horizon_implied = false;  ///< By `local_horizon` and the jump bound.
  std::optional<std::int64_t> max_jumps;
  bool cut_by_jump_bound = false;
  std::optional<std::size_t> segment_count;
  std::optional<std::string> incomplete_reason;  ///< Empty if completed; nullopt if not recorded.
  std::optional<VacuityAnnotation> withdrawn_proof;
  std::deque<NodeAnnotation> nodes;
  std::map<std::size_t, SegmentAnnotation> segment_annotations;

  /// Throws InputError if `line` is malformed, has trailing tokens, or repeats a value.
  void read_line(const SourceRange& line);
};

}  // namespace reachflow
