#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace onnxwhy {

/// The input, or the initializer that may be fed, of exactly this name; null if there is none.
const ValueInfo* input_named(const Graph& graph, const std::string& name);

std::vector<std::string> input_names(const Graph& graph);

/// For each of `names`, the input that it stands for, or null. An empty name stands for the next
/// tensor input that no name takes. "past.0.1" also finds "past_0_1", as exporters spell it.
std::vector<const ValueInfo*> match_inputs(const Graph& graph,
                                           const std::vector<std::string>& names);

/// Whether `shape` has the declared rank and fixed sizes.
bool shape_fits(const ValueInfo& declared, const Shape& shape);

/// Whether `name` contains one of the lower-case `words`, in any letter case.
bool mentions(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace onnxwhy
