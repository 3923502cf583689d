#include "diagnose/against/against.h"
#include "diagnose/places.h"
#include "diagnose/unroll.h"
#include "support/text.h"
#include "witness/file_source.h"

namespace onnxwhy {
namespace {

std::string name_in(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Model laid_flat(const Model& model, const Feeds& feeds) {
  const auto holds_graphs = [](const Node& node) { return !node.subgraphs().empty(); };
  return std::ranges::any_of(model.graph.nodes, holds_graphs) ? unroll(model, feeds) : model;
}

/// The causes word their help for a PyTorch model.
std::string help_for(const Finding& finding, const std::string& other) {
  switch (finding.cause) {
    case Cause::weights_differ:
      return fmt::format("make the file from {} again, or from the same checkpoint", other);
    case Cause::baked_shape:
    case Cause::baked_value:
    case Cause::baked_branch:
      return "the tool that made the file took one input for all; give it dynamic axes";
    case Cause::input_binding:
    case Cause::output_binding:
      return "give the inputs and outputs the same names in both files";
    default:
      return finding.help;
  }
}

class OtherFile final : public Against {
 public:
  OtherFile(const std::string& path, const std::string& onnx)
      : name_(name_in(path) == name_in(onnx) ? path : name_in(path)), other_(load_model(path)) {}

  Source* source(Source* /*model*/, const UserInput& input) override {
    source_ = file_source(other_, name_, input.given.containers, laid_flat);
    return source_.get();
  }

  Checked around(const Check& check, Investigation& inquiry,
                 std::vector<UserInput> inputs) override {
    for (UserInput& input : inputs) input.for_model = false;
    Checked checked = check(inquiry, inputs);
    for (Finding& finding : checked.report.findings) reword(finding);
    for (LayerRow& row : checked.report.layers) row.place = {};
    return checked;
  }

 private:
  /// Where a PyTorch model has a module, the other file has a node.
  void reword(Finding& finding) const {
    const std::string label = std::exchange(finding.place.module, "");
    finding.help = help_for(finding, name_);
    const auto stage = finding.stage ? finding.stage : stage_of(finding.cause);
    const bool between_files = stage == Stage::exporting || finding.cause == Cause::weights_differ;
    if (label.empty() || !between_files) return;
    const std::vector<Node>& nodes = other_.graph.nodes;
    const auto node = std::ranges::find(nodes, label, &Node::label);
    const std::string theirs = node == nodes.end() ? quoted_list({label}) : describe(*node);
    finding.details["against"] = {label};
    finding.notes.insert(
        finding.notes.begin(),
        finding.place.nodes.empty() || finding.cause == Cause::unexplained
            ? fmt::format("the file lacks the result of {} in {}", theirs, name_)
            : fmt::format("`{}` stands for {} of {}", finding.place.nodes.front(), theirs, name_));
  }

  std::string name_;
  Model other_;
  std::unique_ptr<Source> source_;
};

}  // namespace

std::unique_ptr<Against> against_file(const std::string& path, const std::string& onnx) {
  return std::make_unique<OtherFile>(path, onnx);
}

}  // namespace onnxwhy
