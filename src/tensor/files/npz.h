#pragma once

#include <string>

#include "tensor/files/saved_tensor.h"

namespace onnxwhy {

/// NumPy's .npz, compressed or not. The arrays that NumPy named arr_0, arr_1... come unnamed.
SavedTensors parse_npz(const Bytes& bytes);

/// Writes atomically, each tensor as `encode_npy` does. An unnamed one becomes arr_N, and a name
/// that repeats is written once.
void save_npz(const std::string& path, const NamedTensors& tensors);

}  // namespace onnxwhy
