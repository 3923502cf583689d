#pragma once

#include <map>
#include <string>

#include "witness/inputs/steering.h"
#include "witness/inputs/usage.h"

namespace onnxwhy {

/// Shapes for all the inputs that agree with each other and with what the graph does to them.
struct Sizes {
  std::map<std::string, Shape> of_input;
  int64_t past = 0;      ///< positions that a key-value cache already holds
  int64_t sequence = 1;  ///< the length of the first sequence among the inputs
};

Sizes choose_sizes(const Graph& graph, const UsageFinder& usage, const ShapeChoices& choices);

}  // namespace onnxwhy
