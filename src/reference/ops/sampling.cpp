#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/nn/checks.h"
#include "reference/nn/convolution.h"
#include "reference/nn/drift.h"
#include "reference/nn/gemm.h"
#include "reference/nn/matmul.h"
#include "reference/nn/sampler.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

using Filter = Resampling::Filter;

/// Operations to place a sampler, as `parallel_for` counts them.
constexpr int64_t kPointCost = 64;

/// Moves the coordinates of one axis by a share of the axis's length.
struct Drift {
  size_t axis = 0;
  double share = 0;

  double along(size_t other, int64_t length) const {
    return other == axis ? share * static_cast<double>(length) : 0;
  }
};

Filter grid_filter(const Node& node) {
  const size_t index =
      choice_index(node, "mode", {"linear", "bilinear", "cubic", "bicubic", "nearest"});
  return index < 2 ? Filter::linear : index < 4 ? Filter::cubic : Filter::nearest;
}

Tensor sample_grid(const Node& node, const Inputs& in, Drift drift) {
  const Tensor& x = in[0];
  const Shape sizes = spatial_shape(x);
  const size_t axes = sizes.size();
  require_rank(in[1], x.rank(), "the grid");
  Shape shape = with_size(with_size(in[1].shape(), 0, x.dim(0)), x.rank() - 1, std::ssize(sizes));
  require_shape(in[1], shape, "the grid");
  shape.pop_back();
  shape.insert(shape.begin() + 1, x.dim(1));

  const bool corners = node.flag("align_corners");
  const Sampler prototype(
      sizes, grid_filter(node),
      choice<Sampler::Outside>(node, "padding_mode", {"zeros", "border", "reflection"}), corners);
  const Buffer<double> y(count_of(shape));
  if (y.empty()) return tensor_of(x.type(), shape, y);
  const auto image = x.reals();
  const auto grid = in[1].reals();
  const int64_t channels = x.dim(1);
  const int64_t plane = count_of(sizes);
  const int64_t points = count_between(shape, 2, x.rank());

  parallel_for(x.dim(0) * points, kPointCost + 8 * channels, [&](int64_t begin, int64_t end) {
    Sampler sampler = prototype;
    std::vector<double> point(axes);
    for (int64_t i = begin; i < end; ++i) {
      for (size_t axis = 0; axis < axes; ++axis) {
        const double unit = grid[(i + 1) * axes - 1 - axis] + 1;  // the grid lists x first
        const auto size = static_cast<double>(sizes[axis]);
        point[axis] = (corners ? unit * (size - 1) : unit * size - 1) / 2;
        point[axis] += drift.along(axis, sizes[axis]);
      }
      sampler.move_to(point);
      for (int64_t c = i / points * channels; c < (i / points + 1) * channels; ++c) {
        y[c * points + i % points] = sampler.read(image.data() + c * plane);
      }
    }
  });
  return tensor_of(x.type(), shape, y);
}

Tensor convolve_deformed(const Node& node, const Inputs& in, Drift drift) {
  const Tensor& x = in[0];
  const Tensor& weights = in[1];
  const int64_t groups = node.integer("group", 1);
  const int64_t offset_groups = node.integer("offset_group", 1);
  check_convolution(x, weights, optional_input(in, 3), groups);
  if (offset_groups < 1 || x.dim(1) % offset_groups != 0) {
    fail("the channels of {} cannot be split into {} offset groups", describe(x), offset_groups);
  }
  const Shape sizes = spatial_shape(x);
  const Window window = WindowAttributes(node).over(sizes, spatial_shape(weights));
  const int64_t axes = std::ssize(sizes);
  const int64_t taps = count_of(spatial_shape(weights));
  const int64_t fields = multiply_sizes(offset_groups, taps);
  require_shape(in[2], output_shape(window, x.dim(0), multiply_sizes(fields, axes)), "offset");
  require_shape(optional_input(in, 4), output_shape(window, x.dim(0), fields), "mask");

  const Shape shape = output_shape(window, x.dim(0), weights.dim(0));
  const Buffer<double> y(count_of(shape));
  if (y.empty()) return {x.type(), shape, y};
  const auto image = x.reals();
  const auto offsets = in[2].reals();
  const auto bias = in.has(3) ? in[3].reals() : Elements<double>();
  const auto mask = in.has(4) ? in[4].reals() : Elements<double>();
  const int64_t positions = count_between(shape, 2, x.rank());
  const Sampler prototype(sizes, Filter::linear, Sampler::Outside::zeros, false);

  // A row of the unfolded image is one tap of one channel, counted through the batch.
  const auto unfold = [&](int64_t row, int64_t column, std::span<double> into) {
    const int64_t channel = row / taps;
    const int64_t field = channel / (x.dim(1) / offset_groups) * taps + row % taps;
    const double* plane = image.data() + channel * count_of(sizes);
    Sampler sampler = prototype;
    std::vector<double> point(axes);
    for (int64_t at = column; at < column + std::ssize(into); ++at) {
      for (int64_t axis = axes - 1, position = at, tap = row % taps; axis >= 0; --axis) {
        const WindowAxis& along = window[axis];
        point[axis] =
            static_cast<double>(along.source(position % along.output, tap % along.kernel)) +
            offsets[(field * axes + axis) * positions + at] + drift.along(axis, along.input);
        position /= along.output;
        tap /= along.kernel;
      }
      sampler.move_to(point);
      into[at - column] = sampler.read(plane) * (mask.empty() ? 1 : mask[field * positions + at]);
    }
  };
  const int64_t filters = weights.dim(0) / groups;
  const int64_t depth = weights.dim(1) * taps;
  multiply_all(x.dim(0) * groups, [&](int64_t index) {
    const int64_t first = index % groups * filters;
    const auto read = [&, index](int64_t row, int64_t column, std::span<double> into) {
      unfold(index * depth + row, column, into);
    };
    return Product{.rows = filters,
                   .columns = positions,
                   .depth = depth,
                   .a = matrix_in(weights, first * depth, depth),
                   .b = {.read = read},
                   .c = &y[index * filters * positions],
                   .row_bias = bias.empty() ? nullptr : &bias[first]};
  });
  return {x.type(), shape, y};
}

using Sampling = Tensor (*)(const Node&, const Inputs&, Drift);

template <Sampling compute>
Kernel sampled(const Node& node) {
  return [&node](const Inputs& in) -> Values { return {compute(node, in, {})}; };
}

/// Turning a position into an index rounds it at the size of the axis, however small the offset is.
template <Sampling compute>
Tensor sampling_scale(const Node& node, const Inputs& in, const Tensor& y) {
  if (!is_float(y.type())) return Tensor::filled(DType::f64, {}, 0);
  const auto drifted = [&](size_t axis, double share) { return compute(node, in, {axis, share}); };
  return {DType::f64, y.shape(), coordinate_scale(y, in[1].type(), y.rank() - 2, drifted)};
}

/// The points (x, y, ..., 1) of an image in [-1, 1], which theta then maps.
Kernel affine_grid(const Node& node) {
  const bool corners = node.flag("align_corners");
  return [=](const Inputs& in) -> Values {
    Shape shape = in[1].integer_list();
    const int64_t axes = std::ssize(shape) - 2;
    if (axes != 2 && axes != 3) fail("size must have 4 or 5 values, but is {}", to_string(shape));
    require_floating(in[0], "theta");
    require_shape(in[0], {shape[0], axes, axes + 1}, "theta");
    const int64_t points = count_between(shape, 2, axes + 2);
    const Buffer<double> base(multiply_sizes(points, axes + 1), 1.0);
    for (int64_t point = 0; point < points; ++point) {
      for (int64_t axis = 0, rest = point; axis < axes; ++axis) {
        const int64_t size = shape[axes + 1 - axis];
        const auto centred = static_cast<double>(2 * (rest % size) + 1 - size);
        const auto span = static_cast<double>(corners ? size - 1 : size);
        base[point * (axes + 1) + axis] = span == 0 ? -1 : centred / span;
        rest /= size;
      }
    }
    shape.erase(shape.begin() + 1);
    shape.push_back(axes);
    const Tensor identity(in[0].type(), {points, axes + 1}, base);
    return {matmul(identity, in[0], {.transpose_b = true}).reshaped(shape)};
  };
}

}  // namespace

std::vector<Operator> sampling_operators() {
  return {
      {"GridSample", sampled<sample_grid>, Rounding::composite, {}, sampling_scale<sample_grid>},
      {"DeformConv",
       sampled<convolve_deformed>,
       Rounding::composite,
       {},
       sampling_scale<convolve_deformed>},
      {"AffineGrid", affine_grid, Rounding::composite},
  };
}

}  // namespace onnxwhy
