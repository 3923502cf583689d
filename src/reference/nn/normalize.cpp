#include "reference/nn/normalize.h"

#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/machinery/broadcast.h"
#include "reference/nn/checks.h"
#include "reference/nn/vector_loops.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// Operations for each element of a line, as `parallel_for` counts them.
constexpr int64_t kLineCost = 8;

/// A scale or bias for the rows from `axis` on: one row if it is the same for all, else every row.
Elements<double> rows_of(const Tensor& parameter, const Shape& shape, int64_t axis) {
  if (!parameter.defined()) return {};
  const Shape row(shape.begin() + axis, shape.end());
  return broadcast_to(parameter, parameter.rank() <= std::ssize(row) ? row : shape).reals();
}

Normalized normalize_rows(const Tensor& x, const Tensor& scale, const Tensor& bias, int64_t axis,
                          double epsilon, bool centered) {
  require_floating(x, "X");
  if (axis != x.rank()) axis = normalize_axis(axis, x.rank());
  const int64_t rows = count_between(x.shape(), 0, axis);
  const int64_t size = count_between(x.shape(), axis, x.rank());
  const auto input = x.reals();
  const auto factors = rows_of(scale, x.shape(), axis);
  const auto offsets = rows_of(bias, x.shape(), axis);
  const Buffer<double> y(x.size());
  const Buffer<double> means(rows);
  const Buffer<double> inverses(rows);

  parallel_for(rows, kLineCost * size, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const auto line = input.subspan(row * size, size);
      const Moments moments =
          centered ? moments_of(line)
                   : Moments{0, sum_squares_about(line, 0) / static_cast<double>(size)};
      means[row] = moments.mean;
      inverses[row] = 1 / std::sqrt(moments.variance + epsilon);
      double* out = y.data() + row * size;
      shift_and_scale(line, means[row], inverses[row], 0, out);
      if (!factors.empty()) {
        const double* factor = factors.data() + row * size % factors.size();
        for (int64_t i = 0; i < size; ++i) out[i] *= factor[i];
      }
      if (!offsets.empty()) {
        const double* offset = offsets.data() + row * size % offsets.size();
        for (int64_t i = 0; i < size; ++i) out[i] += offset[i];
      }
    }
  });
  Shape kept = x.shape();
  std::fill(kept.begin() + axis, kept.end(), 1);
  return {{x.type(), x.shape(), y}, {x.type(), kept, means}, {x.type(), kept, inverses}};
}

void softmax_into(std::span<const double> row, double* into) {
  const double total = exp_below(row, largest_in(row), into);
  shift_and_scale({into, row.size()}, 0, 1 / total, 0, into);
}

}  // namespace

void softmax_row(std::span<double> row) { softmax_into(row, row.data()); }

void log_softmax_row(std::span<double> row) {
  if (row.empty()) return;
  // The largest term, which is 1, stays out of the sum, so that results near zero keep their
  // digits.
  const auto peak = std::max_element(row.begin(), row.end());
  const double top = *peak;
  std::vector<double> others(row.begin(), peak);
  others.insert(others.end(), peak + 1, row.end());
  const double log_total =
      std::isfinite(top) ? std::log1p(exp_below(others, top, others.data())) : NAN;
  shift_and_scale(row, top, 1, -log_total, row.data());
}

Tensor map_lines(const Tensor& x, int64_t first, int64_t last,
                 void (*transform)(std::span<double>)) {
  require_floating(x, "the input");
  if (x.size() == 0) return x;
  const int64_t size = count_between(x.shape(), first, last);
  const int64_t step = count_between(x.shape(), last, x.rank());
  const auto input = x.reals();
  const Buffer<double> y(x.size());
  parallel_for(x.size() / size, kLineCost * size, [&](int64_t begin, int64_t end) {
    std::vector<double> gathered(step == 1 ? 0 : size);
    for (int64_t line = begin; line < end; ++line) {
      const int64_t start = line / step * size * step + line % step;
      if (step > 1) {
        for (int64_t i = 0; i < size; ++i) gathered[i] = input[start + i * step];
        transform(gathered);
        for (int64_t i = 0; i < size; ++i) y[start + i * step] = gathered[i];
      } else if (transform == softmax_row) {
        softmax_into(input.subspan(start, size), &y[start]);  // a copy would add a quarter
      } else {
        std::copy_n(&input[start], size, &y[start]);
        transform(y.subspan(start, size));
      }
    }
  });
  return {x.type(), x.shape(), y};
}

Moments moments_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  // Summing about one of the values makes the mean of a constant row exact.
  const double pivot = !values.empty() && std::isfinite(values[0]) ? values[0] : 0;
  const double mean = pivot + sum_about(values, pivot) / count;
  return {mean, sum_squares_about(values, mean) / count};
}

Normalized layer_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, int64_t axis,
                      double epsilon) {
  return normalize_rows(x, scale, bias, axis, epsilon, true);
}

Normalized rms_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, int64_t axis,
                    double epsilon) {
  return normalize_rows(x, scale, bias, axis, epsilon, false);
}

Tensor group_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, int64_t groups,
                  double epsilon) {
  require_floating(x, "X");
  const int64_t channels = x.dim(1);
  if (x.size() == 0) return x;
  if (groups < 1 || channels % groups != 0) {
    fail("the channels of {} cannot be split into {} groups", describe(x), groups);
  }
  const bool by_group = scale.size() == groups;
  require_shape(scale, {by_group ? groups : channels}, "the scale");
  require_shape(bias, scale.shape(), "the bias");
  const int64_t members = channels / groups;
  const int64_t size = count_between(x.shape(), 2, x.rank());
  const auto input = x.reals();
  const auto factors = scale.reals();
  const auto offsets = bias.reals();
  const Buffer<double> y(x.size());

  parallel_for(x.dim(0) * groups, kLineCost * members * size, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      const Moments moments = moments_of(input.subspan(group * members * size, members * size));
      const double inverse = 1 / std::sqrt(moments.variance + epsilon);
      for (int64_t plane = group * members; plane < (group + 1) * members; ++plane) {
        const int64_t entry = by_group ? group % groups : plane % channels;
        shift_and_scale(input.subspan(plane * size, size), moments.mean, inverse * factors[entry],
                        offsets[entry], &y[plane * size]);
      }
    }
  });
  return {x.type(), x.shape(), y};
}

}  // namespace onnxwhy
