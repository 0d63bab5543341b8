#pragma once

#include <optional>

#include "core/sets/enclosure.h"

namespace reachflow {

/// The enclosure of an engine's current step. The bounding box and the image set are each computed
/// on the first query, and cached until `clear_cache`.
class LazyEnclosure : public Enclosure {
 public:
  const Box& get_bounding_box() const final {
    if (box_.empty()) append_bounding_box(box_);
    return box_;
  }
  Interval enclose_linear_form(const LinearForm& form) const final {
    return get_cached_set().enclose_linear_form(form);
  }
  const ConstrainedImageSet& get_image_set() const final {
    return get_cached_set().get_image_set();
  }

 protected:
  void clear_cache() {
    box_.clear();
    set_.reset();
  }

 private:
  /// Appends one interval per axis to the empty `box`.
  virtual void append_bounding_box(Box& box) const = 0;
  virtual ConstrainedImageSet make_image_set() const = 0;

  const ImageSetEnclosure& get_cached_set() const {
    return set_ ? *set_ : set_.emplace(make_image_set(), get_witness_guarantee());
  }

  mutable Box box_;
  mutable std::optional<ImageSetEnclosure> set_;
};

}  // namespace reachflow
