#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "graph/graph.h"

namespace onnxwhy {

using Attributes = decltype(Node::attributes);

/// Makes a rewritten copy of a model. The old nodes keep their indices until `finish`.
class Editor {
 public:
  explicit Editor(Model model);

  int opset() const { return opset_; }
  Node& node(size_t index) { return model_.graph.nodes.at(index); }
  /// New nodes and values take their names, and their place in the user's code, from this node.
  void work_at(size_t index);
  /// A name that nothing in the model has.
  std::string fresh(const std::string& suffix);

  /// Adds a node with one result, and returns that.
  std::string add(const std::string& op_type, std::vector<std::string> inputs,
                  Attributes attributes = {});
  void add(Node node) { added_.push_back(std::move(node)); }
  /// A Reduce operator that keeps its axes, in the form that the opset wants.
  std::string reduce(const std::string& op_type, const std::string& value, const Shape& axes);
  /// The sizes of these axes of a value, as they are at run time.
  std::string sizes(const std::string& value, const Shape& axes);

  std::string constant(const Tensor& tensor);
  std::string scalar(DType type, double value) { return constant(Tensor::filled(type, {}, value)); }
  std::string integers(const Shape& values);

  /// Whatever read this result of the node reads `value` from now on, under the old name.
  void replace(size_t index, const std::string& value, size_t output = 0);

  /// Sorted, and without what is no longer needed.
  Model finish() &&;

 private:
  void reserve_names(const Graph& graph);

  Model model_;
  int opset_;
  std::vector<Node> added_;
  std::unordered_set<std::string> taken_;
  std::string prefix_ = "fix";
  std::map<std::string, std::string> metadata_;
};

}  // namespace onnxwhy
