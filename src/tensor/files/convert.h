#pragma once

#include <optional>
#include <string>

#include "tensor/tensor.h"

namespace onnxwhy {

inline bool is_whole(DType type) { return is_integer(type) || type == DType::boolean; }
inline bool is_numeric(DType type) { return is_float(type) || is_whole(type); }

/// The first value that `type` cannot hold, as "300 at index 7": one beyond its range or, for an
/// integer type, not whole. Rounding to a floating type is no misfit. Both types must be numeric.
std::optional<std::string> first_misfit(const Tensor& tensor, DType type);

/// `tensor`, which has no misfit, as `type`.
Tensor convert_elements(const Tensor& tensor, DType type);

}  // namespace onnxwhy
