#pragma once

#include "witness/inputs.h"
#include "witness/inputs/steering.h"

namespace onnxwhy {

/// One seeded value for each input, in the graph's order. It depends on the input's position and
/// not on the other inputs' sizes.
GivenInputs generate_inputs(const Graph& graph, const ShapeChoices& choices,
                            const std::map<std::string, Range>& ranges, int64_t seed);

}  // namespace onnxwhy
