#include "cli/step_log.h"

#include <fmt/compile.h>

#include <algorithm>
#include <utility>

namespace reachflow {

namespace {

class NodeStepLog final : public NodeSink {
 public:
  NodeStepLog(const Model& model, const ReachTreeNode& node, bool is_live, Spool& log)
      : model_(model),
        mode_(model.system.automaton->get_mode(node.mode)),
        accuracy_(model.solver.get_accuracy(model.system, node.mode)),
        is_live_(is_live),
        log_(log),
        lines_(log.make_fragment()) {}

  void add_segment(const FlowpipeSegment& segment) override {
    lines_.get_buffer() +=
        fmt::format(FMT_COMPILE("{}time = {:f},\tstep = {:f},\t{}\n"),
                    model_.system.has_modes() ? "mode: " + mode_.name + ",\t" : "",
                    segment.local_time.get_upper(), segment.local_time.get_width(),
                    format_orders(segment.order));
    // A hybrid model buffers the lines of each reach tree node until it closes, so that they do not
    // interleave.
    if (is_live_ && !model_.system.has_modes()) flush_lines();
  }

  void close_node(const NodeSummary& end) override {
    if (model_.system.has_modes() && end.is_at_jump_bound)
      lines_.get_buffer() += "Maximum jump depth is reached.\n";
    for (const JumpAttempt& attempt : end.attempts) {
      lines_.get_buffer() +=
          fmt::format("Dealing with the jump from {} to {} ...\n{}Done.\n", mode_.name,
                      model_.system.automaton->get_mode(attempt.target).name,
                      attempt.is_taken ? "" : "No intersection detected.\n");
    }
    is_live_ ? flush_lines() : log_.append_spool(std::move(lines_));
  }

 private:
  void flush_lines() {
    std::exchange(lines_, log_.make_fragment()).copy_file_to_stream(stdout, "the standard output");
  }

  /// Terms that are zero are not computed, but they count towards the printed order.
  std::string format_orders(int order) const {
    const auto& orders = accuracy_.orders;
    if (!orders || !orders->is_per_variable)
      return fmt::format("order = {}",
                         orders ? std::max(order, orders->min_orders.front()) : order);
    const bool exceeds_max_order = order > std::ranges::max(orders->max_orders);
    std::string text = "orders:\t";
    for (int i = 0; i < model_.system.declared_count; ++i) {
      text += fmt::format("{}{} : {}", i > 0 ? ", " : "", model_.system.variables[i],
                          exceeds_max_order
                              ? order
                              : std::clamp(order, orders->min_orders[i], orders->max_orders[i]));
    }
    return text;
  }

  const Model& model_;
  const Mode& mode_;
  const AccuracySettings& accuracy_;
  bool is_live_;
  Spool& log_;
  Spool lines_;
};

}  // namespace

StepLog::StepLog(const Model& model, bool is_live, SizeLimit& limit)
    : model_(model), is_live_(is_live), lines_("-", is_live ? nullptr : &limit) {}

std::unique_ptr<NodeSink> StepLog::open_node(const ReachTreeNodePtr& node) {
  return std::make_unique<NodeStepLog>(model_, *node, is_live_, lines_);
}

void StepLog::print_lines() const { lines_.copy_file_to_stream(stdout, "the standard output"); }

}  // namespace reachflow
