#pragma once

#include "reference/nn/window.h"

namespace onnxwhy {

/// Conv on [batch, channels, spatial...], with the type of `x`, which must be floating. Sums of
/// 8-bit products are exact in it. `bias` may be undefined.
Tensor convolve(const Tensor& x, const Tensor& weights, const Tensor& bias,
                const WindowAttributes& attributes, int64_t groups);

/// ConvTranspose, likewise.
Tensor convolve_transposed(const Tensor& x, const Tensor& weights, const Tensor& bias,
                           const WindowAttributes& attributes, int64_t groups);

/// Throws unless these are the operands of a Conv.
void check_convolution(const Tensor& x, const Tensor& weights, const Tensor& bias, int64_t groups);

}  // namespace onnxwhy
