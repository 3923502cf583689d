#pragma once

#include "tensor/files/saved_tensor.h"

namespace onnxwhy {

/// A tensor is a number, nested lists, or {"data": [...], "shape": [...], "dtype": "..."}.
/// The file is a tensor, an object of tensors by name, or Polygraphy's saved inputs or outputs.
SavedTensors parse_json_tensors(const Bytes& bytes);

}  // namespace onnxwhy
