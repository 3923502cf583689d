#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace onnxwhy {

/// Works in place.
using Activation = std::function<void(std::span<double>)>;

/// The `activations` of a recurrent node with their alphas and betas, or else `defaults` for each
/// of its directions.
std::vector<Activation> recurrent_activations(const Node& node,
                                              const std::vector<std::string>& defaults,
                                              int64_t directions);

}  // namespace onnxwhy
