#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/graph.h"

namespace onnxwhy {

/// Who makes and who reads each value. Nodes go by their index in `graph.nodes`.
class Topology {
 public:
  explicit Topology(const Graph& graph);

  std::optional<size_t> producer(const std::string& value) const;
  const std::vector<size_t>& consumers(const std::string& value) const;
  /// The nodes that `values` depend on, in order, not looking behind the values in `boundary`.
  std::vector<size_t> ancestors(const std::vector<std::string>& values,
                                const std::unordered_set<std::string>& boundary = {}) const;
  /// Whether the value depends on no input of the graph.
  bool is_constant(const std::string& value) const { return !varying_.contains(value); }

 private:
  std::vector<std::vector<std::string>> reads_;
  std::unordered_map<std::string, size_t> producers_;
  std::unordered_map<std::string, std::vector<size_t>> consumers_;
  std::unordered_set<std::string> varying_;
};

/// The declaration of a value such as this one, with its sizes fixed or left open.
ValueInfo info_of(const std::string& name, const Value& value, bool fixed_sizes);

/// `model` with these values appended to its outputs, unless they are there already.
Model expose(const Model& model, const std::vector<ValueInfo>& values);

/// The part of `model` that computes `outputs`, with `inputs` fed instead of computed.
/// It keeps only the inputs, old or new, and the initializers that it needs.
Model cut(const Model& model, const std::vector<ValueInfo>& inputs,
          const std::vector<ValueInfo>& outputs);

/// Puts the nodes, in subgraphs too, in an order that can be run, keeping the present one where it
/// can. Throws on a cycle, a name that nothing defines, or one defined twice.
void sort_nodes(Graph& graph);

/// Drops the nodes and initializers that no output needs.
void remove_unused(Graph& graph);

/// Renames values wherever they are defined or used, in subgraphs too.
void rename_values(Graph& graph, const std::map<std::string, std::string>& names);

/// The value of an initializer or of a Constant node's output.
std::optional<Tensor> constant_named(const Graph& graph, const Topology& topology,
                                     const std::string& value);

}  // namespace onnxwhy
