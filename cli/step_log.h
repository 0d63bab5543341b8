#pragma once

#include "core/hybrid/exploration_sink.h"
#include "core/model/model.h"
#include "writers/file_transaction.h"

namespace reachflow {

/// The lines of `print on`. Unless `is_live` is true, they are buffered until `print_lines`, so
/// that a client never sees the steps of a discarded attempt. Only buffered lines count towards
/// `limit`.
class StepLog final : public ExplorationSink {
 public:
  StepLog(const Model& model, bool is_live, SizeLimit& limit);

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override;
  void print_lines() const;

 private:
  const Model& model_;
  bool is_live_;

  Spool lines_;
};

}  // namespace reachflow
