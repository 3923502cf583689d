#pragma once

#include <functional>
#include <memory>
#include <string>

#include "graph/graph.h"
#include "witness/source.h"

namespace onnxwhy {

/// The model to trace for one input, such as one with its branches and loops laid out flat.
using LayOut = std::function<Model(const Model&, const Feeds&)>;

/// Another ONNX file as the source: the reference runs it, rounding each result to its declared
/// type. Arguments go to its inputs by name, and the rest in order; `containers` are fed as they
/// are. In its trace a step is a node, and the `Site::module` of that step the node's label.
std::unique_ptr<Source> file_source(Model model, std::string name, Feeds containers,
                                    LayOut lay_out);

}  // namespace onnxwhy
