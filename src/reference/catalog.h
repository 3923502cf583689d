#pragma once

#include <string>

namespace onnxwhy {

/// The text of docs/operators.md, from the registry and the specification in libonnx.
std::string operator_catalog();

}  // namespace onnxwhy
