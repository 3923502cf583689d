#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace onnxwhy {

/// What --shape says.
struct ShapeChoices {
  std::map<std::string, Shape> of_input;
  std::map<std::string, int64_t> of_axis;

  /// Takes the sizes of the named axes of `declared` from a shape that it has, unless known.
  void learn(const ValueInfo& declared, const Shape& shape);
};

/// Both ends are included.
struct Range {
  double low = 0;
  double high = 0;
};

/// "1,3,224,224", "1x3x224x224" or "[1, 3]"; nothing for a scalar.
Shape parse_shape(const std::string& text);

/// Each throws for a name that the graph lacks, or a value that the input cannot take.
ShapeChoices parse_shape_flags(const Graph& graph, const std::vector<std::string>& flags);
std::map<std::string, Range> parse_range_flags(const Graph& graph,
                                               const std::vector<std::string>& flags);

}  // namespace onnxwhy
