#pragma once

#include "tensor/files/saved_tensor.h"

namespace onnxwhy {

bool is_safetensors(const Bytes& bytes);

/// The tensors share the memory of `bytes`.
SavedTensors parse_safetensors(const Bytes& bytes);

}  // namespace onnxwhy
