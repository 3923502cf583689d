#include "reference/nn/convolution.h"

#include "reference/nn/checks.h"
#include "reference/nn/gemm.h"
#include "reference/nn/slide.h"
#include "reference/nn/vector_loops.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// Up to this many filters on one channel, unfolding it for BLAS costs more than it saves.
constexpr int64_t kFewFilters = 8;
/// A transposed convolution makes this many rows and columns of products at a time, in cache.
constexpr int64_t kFoldTile = 256;

Elements<double> bias_or_zeros(const Tensor& bias, int64_t channels) {
  return (bias.defined() ? bias : Tensor::filled(DType::f64, {channels}, 0)).reals();
}

void check_operands(const Tensor& x, const Tensor& weights, int64_t groups) {
  require_floating(x, "X");
  require_rank(weights, std::ssize(spatial_shape(x)) + 2, "W");
  if (groups < 1 || x.dim(1) % groups != 0 || weights.dim(0) % groups != 0) {
    fail("X {} and W {} cannot be split into {} groups", describe(x), describe(weights), groups);
  }
}

bool is_pointwise(const Window& window) {
  return std::all_of(window.begin(), window.end(), [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output;
  });
}

Buffer<double> convolve_depthwise(const Tensor& x, const Tensor& weights,
                                  std::span<const double> bias, const Window& window) {
  const auto filters = weights.reals();
  return slide(x, window, weights.dim(0) / x.dim(1), 0,
               [&](int64_t plane, const double* source, std::span<const int64_t> offsets,
                   std::span<double> into) {
                 const size_t filter = plane % bias.size();
                 weigh_taps(source, offsets, &filters[filter * offsets.size()], bias[filter], into);
               });
}

/// Each group of each image is one product: its filters times its unfolded channels.
Buffer<double> convolve_by_products(const Tensor& x, const Tensor& weights,
                                    std::span<const double> bias, const Window& window,
                                    int64_t groups) {
  const Buffer<double> y(count_of(output_shape(window, x.dim(0), weights.dim(0))));
  const WindowRuns runs(window);
  const auto input = x.reals();
  const int64_t filters = weights.dim(0) / groups;
  const int64_t depth = weights.dim(1) * runs.taps();
  const bool pointwise = is_pointwise(window);

  multiply_all(x.dim(0) * groups, [&](int64_t index) {
    const int64_t first_filter = index % groups * filters;
    const double* channels = input.data() + index * weights.dim(1) * runs.inputs();
    const auto unfold = [&runs, channels](int64_t row, int64_t column, std::span<double> into) {
      runs.unfold(channels + row / runs.taps() * runs.inputs(), row % runs.taps(), column, into);
    };
    return Product{.rows = filters,
                   .columns = runs.outputs(),
                   .depth = depth,
                   .a = matrix_in(weights, first_filter * depth, depth),
                   .b = pointwise ? Matrix{channels, runs.inputs()} : Matrix{.read = unfold},
                   .c = &y[index * filters * runs.outputs()],
                   .row_bias = &bias[first_filter]};
  });
  return y;
}

}  // namespace

void check_convolution(const Tensor& x, const Tensor& weights, const Tensor& bias, int64_t groups) {
  check_operands(x, weights, groups);
  if (x.dim(1) / groups != weights.dim(1)) {
    fail("X {} has {} channels in each group, but W {} takes {}", describe(x), x.dim(1) / groups,
         describe(weights), weights.dim(1));
  }
  require_shape(bias, {weights.dim(0)}, "B");
}

Tensor convolve(const Tensor& x, const Tensor& weights, const Tensor& bias,
                const WindowAttributes& attributes, int64_t groups) {
  check_convolution(x, weights, bias, groups);
  const Window window = attributes.over(spatial_shape(x), spatial_shape(weights));
  const Shape shape = output_shape(window, x.dim(0), weights.dim(0));
  if (count_of(shape) == 0) return Tensor::filled(x.type(), shape, 0);

  const auto offsets = bias_or_zeros(bias, weights.dim(0));
  const bool depthwise = weights.dim(1) == 1 && weights.dim(0) / groups <= kFewFilters;
  return {x.type(), shape,
          depthwise ? convolve_depthwise(x, weights, offsets, window)
                    : convolve_by_products(x, weights, offsets, window, groups)};
}

Tensor convolve_transposed(const Tensor& x, const Tensor& weights, const Tensor& bias,
                           const WindowAttributes& attributes, int64_t groups) {
  check_operands(x, weights, groups);
  if (x.dim(1) != weights.dim(0)) {
    fail("X {} has {} channels, but W {} takes {}", describe(x), x.dim(1), describe(weights),
         weights.dim(0));
  }
  const int64_t filters = weights.dim(1);
  const int64_t channels = count_of(Shape{filters, groups});
  require_shape(bias, {channels}, "B");
  const Window window = attributes.transposed(spatial_shape(x), spatial_shape(weights));
  Shape shape = sizes_of(window, &WindowAxis::input);
  shape.insert(shape.begin(), {x.dim(0), channels});
  const Buffer<double> y(count_of(shape));
  if (y.empty()) return {x.type(), shape, y};

  const WindowRuns runs(window);
  const auto offsets = bias_or_zeros(bias, channels);
  const int64_t taps = runs.taps();
  const int64_t positions = runs.outputs();
  const int64_t depth = x.dim(1) / groups;
  const int64_t step = std::clamp<int64_t>(kFoldTile / taps, 1, filters);
  const int64_t blocks = (filters + step - 1) / step;

  // An item owns a few output channels, so no two threads add to the same element.
  const int64_t cost = count_of(Shape{step, taps, positions, depth + 1});
  parallel_for(x.dim(0) * groups * blocks, cost, [&](int64_t begin, int64_t end) {
    const Buffer<double> products(count_of(Shape{step, taps, std::min(kFoldTile, positions)}));
    for (int64_t item = begin; item < end; ++item) {
      const int64_t group = item / blocks;
      const int64_t first = item % blocks * step;
      const int64_t count = std::min(step, filters - first);
      double* planes = &y[(group * filters + first) * runs.inputs()];
      for (int64_t i = 0; i < count; ++i) {
        std::fill_n(planes + i * runs.inputs(), runs.inputs(),
                    offsets[group % groups * filters + first + i]);
      }
      for (int64_t column = 0; column < positions && depth > 0; column += kFoldTile) {
        const int64_t width = std::min(kFoldTile, positions - column);
        multiply({.rows = count * taps,
                  .columns = width,
                  .depth = depth,
                  .a = matrix_in(weights, (group % groups * depth * filters + first) * taps,
                                 filters * taps, true),
                  .b = matrix_in(x, group * depth * positions + column, positions),
                  .c = products.data()});
        for (int64_t row = 0; row < count * taps; ++row) {
          runs.fold(products.subspan(row * width, width), row % taps, column,
                    planes + row / taps * runs.inputs());
        }
      }
    }
  });
  return {x.type(), shape, y};
}

}  // namespace onnxwhy
