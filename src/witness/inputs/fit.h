#pragma once

#include "graph/graph.h"
#include "tensor/files/saved_tensor.h"

namespace onnxwhy {

/// Whether the file left the type or the shape unsaid.
bool needs_fitting(const SavedTensor& saved);

/// `saved` with what its file left unsaid taken from `target`. Throws, naming the cause, unless
/// exactly one type and shape fit. What the file did say is not checked against `target`.
Tensor fit_saved(const SavedTensor& saved, const ValueInfo& target);

}  // namespace onnxwhy
