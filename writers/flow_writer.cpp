#include "writers/flow_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "writers/flowstar_format.h"
#include "writers/model_syntax.h"

namespace reachflow {
namespace {

/// The accumulated output of the flowpipes that have been closed.
struct FlowFileContents {
  Spool annotations;
  Spool body;
  std::size_t segment_count = 0;
  std::map<ModeId, int> max_degrees = {};
  std::map<std::size_t, ReachTreeNodePtr> leaves = {};  ///< By node index.
  std::vector<ReachTreeNodePtr> merged_leaves = {};
};

class FlowpipeTextSink final : public NodeSink {
 public:
  FlowpipeTextSink(const Model& model, ReachTreeNodePtr node, FlowFileContents& contents)
      : model_(model),
        node_(std::move(node)),
        contents_(contents),
        printer_(model),
        text_(contents.body.make_fragment()) {
    if (model.system.has_modes())
      text_.get_buffer() =
          fmt::format("{}\n{{\n{}\n", model.system.automaton->get_mode(node_->mode).name,
                      printer_.format_declaration());
  }

  void add_segment(const FlowpipeSegment& segment) override {
    const bool has_witnesses =
        segment.states.get_witness_guarantee() == WitnessGuarantee::EveryPoint &&
        has_only_time_constraints(segment.states.get_image_set());
    if (annotations_.empty() || annotations_.back().has_witnesses != has_witnesses ||
        end_time_ != segment.local_time.get_lower()) {
      annotations_.push_back({segment_count_, segment.local_time.get_lower(), has_witnesses});
    }
    end_time_ = segment.local_time.get_upper();
    std::string& text = text_.get_buffer();
    max_degree_ = std::max(max_degree_, printer_.append_block(text, segment));
    if (model_.system.has_modes()) text += has_witnesses ? "\nfalse\n" : "\ntrue\n";
    text += "}\n\n";
    ++segment_count_;
  }

  void close_node(const NodeSummary& /*summary*/) override {
    if (model_.system.has_modes()) record_path();
    for (const SegmentAnnotation& annotation : annotations_) {
      contents_.annotations.get_buffer() +=
          fmt::format("#: segment {} {}{}\n", contents_.segment_count + annotation.segment_index,
                      annotation.time, annotation.has_witnesses ? " real" : "");
    }
    contents_.segment_count += segment_count_;
    contents_.max_degrees[node_->mode] = std::max(contents_.max_degrees[node_->mode], max_degree_);
    contents_.body.append_spool(std::move(text_));
    if (model_.system.has_modes()) contents_.body.get_buffer() += "}\n\n";
  }

 private:
  /// Marks a segment that is not contiguous with its predecessor, or differs from it in
  /// `has_witnesses`.
  struct SegmentAnnotation {
    std::size_t segment_index;
    double time;
    bool has_witnesses;
  };

  void record_path() {
    const ReachTreeNode& node = *node_;
    if (node.parent) contents_.leaves.erase(node.parent->index);
    contents_.leaves.emplace(node.index, node_);
    contents_.merged_leaves.insert(contents_.merged_leaves.end(), node.merged_nodes.begin(),
                                   node.merged_nodes.end());
    std::string& line = contents_.annotations.get_buffer();
    line += fmt::format("#: visit {} {} {} ", node.index, node.entry_time.get_lower() + 0.0,
                        node.entry_time.get_upper());
    line += node.parent ? fmt::format("from {} {} {} {}\n", node.parent->index, node.jump_number,
                                      node.jump_time.get_lower() + 0.0, node.jump_time.get_upper())
                        : "initial\n";
  }

  const Model& model_;
  ReachTreeNodePtr node_;
  FlowFileContents& contents_;
  TaylorModelPrinter printer_;
  Spool text_;
  std::vector<SegmentAnnotation> annotations_;
  double end_time_ = 0;
  std::size_t segment_count_ = 0;
  int max_degree_ = 0;
};

class FlowWriter final : public SegmentWriter {
 public:
  FlowWriter(const Model& model, const std::filesystem::path& path, SizeLimit& limit)
      : model_(model),
        limit_(limit),
        contents_{.annotations = Spool(path, &limit), .body = Spool(path, &limit)} {}

  std::unique_ptr<NodeSink> open_node(const ReachTreeNodePtr& node) override {
    return std::make_unique<FlowpipeTextSink>(model_, node, contents_);
  }

  void stage_file(const Report& report, FileTransaction& transaction) override {
    if (limit_.is_exceeded()) return;
    StagedFile& file = transaction.add_file(contents_.body.get_destination());
    file << format_state_line(model_.system) << "\n";
    const std::vector<ModeId> modes = list_declared_modes();
    if (model_.system.has_modes()) write_modes_and_paths(modes, file);
    file << format_plot_setting(model_.system, model_.output.plot) << "\n\n";
    if (!model_.system.has_modes()) {
      const AccuracySettings& accuracy = model_.solver.get_accuracy(model_.system, {});
      file << format_order_line(accuracy, contents_.max_degrees[{}]) << "\n"
           << format_cutoff_line(accuracy) << "\n";
    }
    file << "output " << format_output_name(model_.output) << "\n\n"
         << format_unsafe_blocks(model_, modes);
    // The annotations follow every line that Flow*'s clients search for, so they do not affect
    // those clients.
    file << format_analysis_annotations(model_, report, contents_.segment_count)
         << contents_.annotations << "\n";
    file << (model_.system.has_modes()
                 ? "hybrid flowpipes\n{\n"
                 : "continuous flowpipes\n{\n" + TaylorModelPrinter(model_).format_declaration() +
                       "\n");
    file << contents_.body << "}\n";
  }

 private:
  /// Returns the listed modes and, for a network, the initial and the reached product modes.
  std::vector<ModeId> list_declared_modes() const {
    const std::vector<ModeId> listed_modes = model_.system.automaton->list_modes();
    std::set<ModeId> modes(listed_modes.begin(), listed_modes.end());
    for (const InitialSet& set : model_.system.automaton->get_initial_sets())
      modes.insert(set.mode);
    for (const auto& [mode, degree] : contents_.max_degrees) modes.insert(mode);
    for (const ReachTreeNodePtr& leaf : contents_.merged_leaves) modes.insert(leaf->mode);
    return {modes.begin(), modes.end()};
  }

  void write_modes_and_paths(std::span<const ModeId> modes, StagedFile& file) {
    for (const ModeId id : modes) {
      const Mode& mode = model_.system.automaton->get_mode(id);
      const AccuracySettings& accuracy = model_.solver.get_accuracy(model_.system, id);
      file << fmt::format("{}\n{{\n{{\n{}}}\n{{\n{}}}\n{{\n{}}}\n}}\n\n", mode.name,
                          format_order_line(accuracy, contents_.max_degrees[id]),
                          format_cutoff_line(accuracy),
                          format_constraints(model_.system, mode.invariant));
    }
    file << "computation paths\n{\n\n";
    for (const auto& [index, leaf] : contents_.leaves)
      file << format_computation_path(model_.system, *leaf) << "\n\n";
    for (const ReachTreeNodePtr& merged_leaf : contents_.merged_leaves)
      file << format_computation_path(model_.system, *merged_leaf) << "\n\n";
    file << "}\n\n";
  }

  const Model& model_;
  const SizeLimit& limit_;
  FlowFileContents contents_;
};

}  // namespace

std::unique_ptr<SegmentWriter> make_flow_writer(const Model& model,
                                                const std::filesystem::path& path,
                                                SizeLimit& limit) {
  return std::make_unique<FlowWriter>(model, path, limit);
}

}  // namespace reachflow
