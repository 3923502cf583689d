#pragma once

#include "reference/nn/window.h"

namespace onnxwhy {

// Each takes [batch, channels, spatial...] and keeps its type. Only the maxima take integers.

Tensor max_pool(const Tensor& x, const Window& window);
/// The flat index in `x` of each window's first maximum.
Tensor max_pool_indices(const Tensor& x, const Window& window, bool column_major);
Tensor average_pool(const Tensor& x, const Window& window, bool count_padding);
Tensor lp_pool(const Tensor& x, const Window& window, double p);

Tensor global_average_pool(const Tensor& x);
/// The window that covers each channel of `x` once.
Window global_window(const Tensor& x);

}  // namespace onnxwhy
