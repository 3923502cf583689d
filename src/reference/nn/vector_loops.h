#pragma once

#include <cstdint>
#include <span>

namespace onnxwhy {

// The inner loops of norms, pools and softmax, in the widest vectors that the CPU has.

double sum_about(std::span<const double> values, double center);
double sum_squares_about(std::span<const double> values, double center);
/// NaN is skipped or returned, as the CPU has it. -inf if there are no values.
double largest_in(std::span<const double> values);

/// into = (values - center) * factor + offset. They may be the same memory.
void shift_and_scale(std::span<const double> values, double center, double factor, double offset,
                     double* into);
/// into = exp(values - top), likewise, where no value is above `top`. Returns their sum.
double exp_below(std::span<const double> values, double top, double* into);

/// into[i] = start + the sum over t of weights[t] * source[offsets[t] + i].
void weigh_taps(const double* source, std::span<const int64_t> offsets, const double* weights,
                double start, std::span<double> into);
/// into[i] = the largest source[offsets[t] + i], or NaN if one of them is.
void largest_of_taps(const double* source, std::span<const int64_t> offsets,
                     std::span<double> into);

}  // namespace onnxwhy
