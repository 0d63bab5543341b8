#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/model/unsafe_set.h"
#include "core/support/precondition.h"

namespace reachflow {

/// The setting from which `RunBounds::horizon` is derived.
enum class HorizonOrigin : std::uint8_t {
  Given,    ///< `time`.
  Implied,  ///< `local time` and the jump bound. It truncates no run, and no run need reach it.
  Default,  ///< `local time`, because total time has no bound and there is no unsafe set.
};

/// The bounds on time and jumps of the runs that a verdict covers.
struct RunBounds {
  static constexpr std::int64_t unbounded_jumps = INT64_MAX;

  std::optional<Rational> horizon;  ///< The bound on total time. Absent if time is unbounded.
  HorizonOrigin horizon_origin = HorizonOrigin::Given;
  std::optional<Rational> local_horizon;  ///< The bound on the duration of each visit to a mode.
  std::int64_t max_jumps = 0;

  bool is_unbounded() const { return !horizon; }
  bool has_jump_bound() const { return max_jumps != unbounded_jumps; }

  /// Requires `!is_unbounded()`.
  const Rational& get_horizon() const {
    REACHFLOW_EXPECTS(horizon.has_value());
    return *horizon;
  }
  /// Returns an upper bound on the duration of one visit to a mode. Requires `!is_unbounded()`.
  const Rational& get_max_dwell_time() const {
    return local_horizon && *local_horizon < get_horizon() ? *local_horizon : get_horizon();
  }
};

/// The property to verify: no run within `bounds` reaches `unsafe_set`.
struct Specification {
  RunBounds bounds;
  std::shared_ptr<const UnsafeSet> unsafe_set;  ///< Null if only reachable sets are requested.

  bool has_unsafe_set() const { return unsafe_set != nullptr; }

  std::span<const UnsafeRegion> get_unsafe_regions() const {
    return unsafe_set ? unsafe_set->get_regions() : std::span<const UnsafeRegion>();
  }
  /// Returns the unsafe states of mode `id` as a union, which is empty if there are none.
  std::span<const Conjunction> get_unsafe_set(ModeId id) const {
    return unsafe_set ? unsafe_set->get_conjunctions(id) : std::span<const Conjunction>();
  }
  /// Returns true if there is no unsafe set or all its constraints are affine.
  bool is_affine() const { return !unsafe_set || unsafe_set->is_affine(); }
};

}  // namespace reachflow
