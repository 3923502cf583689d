#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace onnxwhy {

/// How a window slides along one spatial axis.
struct WindowAxis {
  int64_t input = 0;
  int64_t output = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  ///< padding
  int64_t after = 0;

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  /// The input index, perhaps in the padding, that a tap reads for an output index.
  int64_t source(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - before;
  }
};
using Window = std::vector<WindowAxis>;

/// One member of every axis, as in `sizes_of(window, &WindowAxis::output)`.
Shape sizes_of(const Window& window, int64_t WindowAxis::* member);
/// [batch, channels, the window's outputs...]
Shape output_shape(const Window& window, int64_t batch, int64_t channels);
/// The axes of a tensor after batch and channels. Throws if it has none.
Shape spatial_shape(const Tensor& x);

/// The attributes that convolutions and pools share.
struct WindowAttributes {
  enum class Padding : uint8_t { given, same_upper, same_lower, valid };

  explicit WindowAttributes(const Node& node);

  /// The window over an input of these spatial sizes. `kernel` is the weights', if there are any.
  Window over(const Shape& input, const Shape& kernel = {}) const;
  /// The window of the convolution that a transposed one undoes: its `output` is `small`.
  Window transposed(const Shape& small, const Shape& kernel = {}) const;

  Shape kernel_shape;
  Shape strides;
  Shape dilations;
  Shape pads;
  Shape output_padding;
  Shape output_sizes;
  Padding padding;
  bool ceil_mode;
};

/// A window of any rank as runs: stretches of one output row for which a tap reads no padding.
class WindowRuns {
 public:
  explicit WindowRuns(const Window& window);

  int64_t taps() const { return taps_; }
  int64_t inputs() const { return inputs_; }    ///< elements in one channel
  int64_t outputs() const { return outputs_; }  ///< likewise
  /// The distance between the inputs of a run.
  int64_t step() const { return last_.stride; }

  /// Calls `visit(output, input, length)` for a tap's runs within outputs [begin, end), in order.
  template <class Visit>
  void for_each(int64_t tap, int64_t begin, int64_t end, Visit visit) const {
    if (begin >= end) return;
    const int64_t* sources = &row_sources_[tap / last_.kernel * rows_];
    const Columns& inside = columns_[tap % last_.kernel];
    for (int64_t row = begin / last_.output; row * last_.output < end; ++row) {
      const int64_t origin = row * last_.output;
      const int64_t first = std::max(inside.begin, begin - origin);
      const int64_t length = std::min(inside.end, end - origin) - first;
      if (sources[row] < 0 || length <= 0) continue;
      visit(origin + first, sources[row] + inside.source + first * last_.stride, length);
    }
  }

  /// Copies the inputs of a run.
  void copy_run(const double* from, int64_t length, double* to) const {
    const int64_t step = last_.stride;
    if (step == 1) {
      std::copy_n(from, length, to);
    } else {
      for (int64_t i = 0; i < length; ++i) to[i] = from[i * step];
    }
  }

  /// What a tap reads from one channel for the outputs from `begin` on, with zeros for padding.
  void unfold(const double* channel, int64_t tap, int64_t begin, std::span<double> into) const;
  /// The reverse: adds each value to the input that it stands for.
  void fold(std::span<const double> values, int64_t tap, int64_t begin, double* channel) const;

 private:
  struct Columns {
    int64_t begin;
    int64_t end;
    int64_t source;  ///< the input column of output column 0
  };

  WindowAxis last_;
  int64_t taps_;
  int64_t inputs_;
  int64_t outputs_;
  int64_t rows_;
  Buffer<int64_t> row_sources_;  ///< by tap of the other axes and output row; -1 in the padding
  Buffer<Columns> columns_;      ///< by tap of the last axis
};

}  // namespace onnxwhy
