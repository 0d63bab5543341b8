#pragma once

#include <cstdint>

#include "core/hybrid/reach_tree_node.h"
#include "core/sets/enclosure.h"

namespace reachflow {

/// The relation of a segment to the unsafe set. Without an unsafe set, every segment is `Safe`.
enum class SafetyStatus : std::uint8_t { Safe, Unknown, Unsafe };

/// Contains the states of a node's runs over a time interval. The references are valid only during
/// the call that receives the segment.
struct FlowpipeSegment {
  const ReachTreeNode& node;
  const Enclosure& states;
  Interval local_time;  ///< Since the node's entry; an affine function of τ.
  int order = 0;        ///< The Taylor order in time.
  SafetyStatus safety = SafetyStatus::Safe;

  Interval get_elapsed_time() const { return node.entry_time + local_time; }
};

/// Contains the times of `span` that correspond to the τ interval of `subdomain`.
inline Interval enclose_subdomain_time(const Subdomain& subdomain, const Interval& span) {
  return intersect_enclosures(
      span, span.get_lower() +
                subdomain.get_interval(0) * (Interval(span.get_upper()) - span.get_lower()));
}

}  // namespace reachflow
