#pragma once

#include "fuzzing.h"

namespace onnxwhy {

/// Changes an attribute, a tensor, a node or an opset of an ONNX file, and keeps each tensor's
/// data in step with its type and shape, so that the change reaches the kernels.
std::string mutate_model(std::string_view file, Dice& dice);

}  // namespace onnxwhy
