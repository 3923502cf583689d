#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace onnxwhy {

/// The newest version of a domain that the specification in libonnx covers, if it covers it.
std::optional<int> newest_opset(const std::string& domain);

bool has_function_body(const Node& node);

/// The specification's definition of `node` for these inputs, as a graph with one input for each
/// input that is not omitted and one output for each output that is not.
std::optional<Graph> function_body(const Node& node, std::span<const Value> inputs);

struct SpecifiedOperator {
  std::string domain;
  std::string name;
  std::vector<int> versions;  ///< those at which it changed
  bool has_body = false;
};

std::vector<SpecifiedOperator> specified_operators();

}  // namespace onnxwhy
