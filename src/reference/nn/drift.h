#pragma once

#include <functional>

#include "tensor/tensor.h"

namespace onnxwhy {

/// The `extra_scale` of an operator whose coordinates a runtime works out in the type
/// `coordinates`. `drifted(axis, share)` is the result with the coordinates of one of `axes` moved
/// by that share of their size. Adds up how far each axis moves `y`, in roundings of its type.
Buffer<double> coordinate_scale(const Tensor& y, DType coordinates, size_t axes,
                                const std::function<Tensor(size_t, double)>& drifted);

}  // namespace onnxwhy
