#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "graph/graph.h"

namespace onnxwhy {

/// What the graph does with the values of an input, which bounds them.
struct ValueUsage {
  std::optional<int64_t> largest_index;  ///< that every table which it indexes has
  bool mask = false;                     ///< only tested for zero, or subtracted from one
  bool positive = false;                 ///< a divisor, or under a root or logarithm
  bool size = false;                     ///< a shape, a count or a number of iterations
  bool lengths = false;                  ///< of the sequences of a recurrent layer
  bool training_switch = false;
};

/// What the graph's layers demand of the sizes of an input.
struct SizeUsage {
  int64_t spatial_axes = 0;         ///< of the first convolution or pooling that it reaches
  int64_t stride = 1;               ///< of the deepest layer, in input positions
  int64_t margin = 0;               ///< input positions that unpadded windows use up
  std::optional<int64_t> side;      ///< fixed by a table of position embeddings
  std::optional<int64_t> channels;  ///< axis 1, fixed by a convolution's weights
  std::optional<int64_t> features;  ///< the last axis, fixed by a matrix product's weights
};

/// Follows inputs through a graph and its subgraphs. The graph must outlive it.
class UsageFinder {
 public:
  explicit UsageFinder(const Graph& graph);

  /// `input_shapes` tell the size of a table that is itself an input.
  ValueUsage values_of(const std::string& input,
                       const std::map<std::string, Shape>& input_shapes) const;
  SizeUsage sizes_of(const std::string& input) const;

 private:
  void collect(const Graph& graph);
  /// The constant that a value is, or is a cast or dequantized copy of; null if none.
  const Tensor* constant(const std::string& name) const;
  const Tensor* constant_input(const Node& node, size_t slot) const;
  std::optional<int64_t> table_size(const Node& node, size_t slot,
                                    const std::map<std::string, Shape>& input_shapes) const;
  std::optional<double> shift_through(const Node& node, size_t slot) const;

  std::vector<const Node*> nodes_;
  std::unordered_map<std::string, Tensor> constants_;
};

}  // namespace onnxwhy
