#pragma once

#include <optional>
#include <utility>

#include "core/sets/constrained_image_set.h"
#include "core/sets/support_function.h"

namespace reachflow {

/// A set of states over a time interval that can be bounded in any direction. The axes are the
/// state variables followed by the elapsed time. Each query is evaluated lazily.
class SupportEnclosure {
 public:
  SupportEnclosure() = default;
  SupportEnclosure(const SupportEnclosure&) = delete;
  SupportEnclosure& operator=(const SupportEnclosure&) = delete;
  virtual ~SupportEnclosure() = default;

  /// Returns a box that contains the set. It is cheap to compute and not tight.
  virtual const Box& get_bounding_box() const = 0;
  /// Returns an interval that contains {form(x) : x in the set}.
  virtual Interval enclose_linear_form(const LinearForm& form) const = 0;
};

/// A set that is also available as Taylor models, which intersections and witnesses need.
class Enclosure : public SupportEnclosure {
 public:
  /// Returns a constrained image set that contains the set.
  virtual const ConstrainedImageSet& get_image_set() const = 0;
  virtual WitnessGuarantee get_witness_guarantee() const = 0;
};

class ImageSetEnclosure final : public Enclosure {
 public:
  ImageSetEnclosure(ConstrainedImageSet set, WitnessGuarantee witness_guarantee)
      : set_(std::move(set)), support_(set_), witness_guarantee_(witness_guarantee) {}

  const Box& get_bounding_box() const override {
    if (box_.empty()) box_ = set_.get_bounding_box();
    return box_;
  }
  Interval enclose_linear_form(const LinearForm& form) const override {
    return support_.enclose_linear_form(form);
  }
  const ConstrainedImageSet& get_image_set() const override { return set_; }
  WitnessGuarantee get_witness_guarantee() const override { return witness_guarantee_; }

 private:
  ConstrainedImageSet set_;
  mutable SupportFunction support_;
  mutable Box box_;
  WitnessGuarantee witness_guarantee_;
};

}  // namespace reachflow
