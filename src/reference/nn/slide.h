#pragma once

#include <functional>

#include "reference/nn/window.h"

namespace onnxwhy {

/// Sets `into[i]` from the elements `source[offsets[t] + i]`, where t runs over the window's taps.
/// `plane` counts the results' channels through the batch.
using TapReducer = std::function<void(int64_t plane, const double* source,
                                      std::span<const int64_t> offsets, std::span<double> into)>;

/// Slides a window over each channel of `x` by itself, for `copies` result channels from each.
/// Whatever the strides, pads and rank, the reducer sees plain contiguous loops.
Buffer<double> slide(const Tensor& x, const Window& window, int64_t copies, double padding,
                     const TapReducer& reduce);

}  // namespace onnxwhy
