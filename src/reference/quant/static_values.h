#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "graph/rewrite.h"

namespace onnxwhy {

/// What is known about a graph's values without running it. The graph must outlive it.
class StaticValues {
 public:
  /// `outer` describes the graph around a subgraph.
  explicit StaticValues(const Graph& graph, const StaticValues* outer = nullptr)
      : graph_(graph), topology_(graph), outer_(outer) {}

  /// The node of this graph that makes the value, or null.
  const Node* producer(const std::string& value) const;
  std::vector<const Node*> consumers(const std::string& value) const;
  bool is_output(const std::string& value) const;

  /// An initializer, or what a few operators make of initializers. Undefined for anything else.
  Tensor constant(const std::string& value) const { return constant(value, 0); }
  /// The constant that a value is made from, following first inputs. Empty if there is none.
  std::string origin(const std::string& value) const;
  /// The type of quantized `codes`, whose `zero` point may be "". Undefined if it is not evident.
  DType code_type(const std::string& codes, const std::string& zero) const;

 private:
  Tensor constant(const std::string& value, int depth) const;
  Tensor fold(const Node& node, int depth) const;
  DType type_of(const std::string& value) const;

  const Graph& graph_;
  Topology topology_;
  const StaticValues* outer_;
  mutable std::unordered_map<std::string, Tensor> folded_;
};

/// The name of an input, or "" if it is omitted.
const std::string& input_name(const Node& node, size_t index);
/// QuantizeLinear and DequantizeLinear, of ONNX or of ONNX Runtime. `node` may be null.
bool is_quantize(const Node* node);
bool is_dequantize(const Node* node);

}  // namespace onnxwhy
