#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "witness/inputs.h"

namespace onnxwhy {

/// The paths of a data set's samples, with numbers in their names in order: its test_data_set_N
/// folders, or else its data files and folders. Throws an Error if there are none.
std::vector<std::string> samples_in(const std::string& folder);

bool is_folder(const std::string& path);

/// Whether the folder in `options.files` evidently holds several samples, and not the parts of one.
bool holds_several_samples(const Graph& graph, const InputOptions& options);

}  // namespace onnxwhy
