#pragma once

#include <span>

#include "tensor/tensor.h"

namespace onnxwhy {

/// In place. A row of nothing but -inf becomes NaN, as the formula has it.
void softmax_row(std::span<double> row);
void log_softmax_row(std::span<double> row);

/// Applies `transform` to a copy of each line of `x` that spans axes [first, last).
Tensor map_lines(const Tensor& x, int64_t first, int64_t last,
                 void (*transform)(std::span<double>));

struct Moments {
  double mean = 0;
  double variance = 0;
};

/// In two passes, so that a large mean costs no digits.
Moments moments_of(std::span<const double> values);

struct Normalized {
  Tensor y;
  Tensor mean;  ///< with size 1 on the normalized axes, as is the next
  Tensor inverse_deviation;
};

/// Normalizes over the axes from `axis` on, which may be negative. `scale` and `bias` are
/// broadcast, and either may be undefined. All results have the type of `x`.
Normalized layer_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, int64_t axis,
                      double epsilon);
/// The same about zero instead of the mean.
Normalized rms_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, int64_t axis,
                    double epsilon);

/// Normalizes groups of the channels of [batch, channels, ...]. `scale` and `bias` have one value
/// for each channel, or one for each group.
Tensor group_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, int64_t groups,
                  double epsilon);

}  // namespace onnxwhy
