#pragma once

#include "reference/kernel.h"

namespace onnxwhy {

/// QLinearAdd with the roundings of ONNX Runtime's x86 kernel. It differs from the exact result in
/// a few codes in a million, but in a deep residual network each of those flips many more.
Values x86_qlinear_add(const Inputs& inputs);

}  // namespace onnxwhy
