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
/// Positions that DeformConv unfolds at a time: enough to repay widening the weights for them.
constexpr int64_t kUnfoldedRows = 128;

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

/// The image of a DeformConv, as its displaced taps see it.
class DeformedImage {
 public:
  DeformedImage(const Node& node, const Inputs& in, const Window& window, Drift drift)
      : window_(window),
        drift_(drift),
        channels_(in[0].dim(1)),
        groups_(node.integer("offset_group", 1)),
        taps_(count_of(sizes_of(window, &WindowAxis::kernel))),
        plane_(count_of(sizes_of(window, &WindowAxis::input))),
        positions_(count_of(sizes_of(window, &WindowAxis::output))),
        image_(in[0].reals()),
        offsets_(in[2].reals()),
        mask_(in.has(4) ? in[4].reals() : Elements<double>()) {
    if (groups_ < 1 || channels_ % groups_ != 0) {
      fail("the channels of {} cannot be split into {} offset groups", describe(in[0]), groups_);
    }
    const int64_t fields = multiply_sizes(groups_, taps_);
    const int64_t batch = in[0].dim(0);
    require_shape(in[2], output_shape(window, batch, multiply_sizes(fields, std::ssize(window))),
                  "offset");
    require_shape(optional_input(in, 4), output_shape(window, batch, fields), "mask");
  }

  int64_t positions() const { return positions_; }
  int64_t row_size() const { return multiply_sizes(channels_, taps_); }

  /// Fills a row [channels, taps] for each of `count` output positions of one image.
  void unfold(int64_t item, int64_t first, int64_t count, double* rows) const {
    Sampler sampler(sizes_of(window_, &WindowAxis::input), Filter::linear, Sampler::Outside::zeros,
                    false);
    std::vector<double> point(window_.size());
    const int64_t members = channels_ / groups_;
    for (int64_t position = first; position < first + count; ++position) {
      for (int64_t group = item * groups_; group < (item + 1) * groups_; ++group) {
        const double* planes = image_.data() + group * members * plane_;
        for (int64_t tap = 0; tap < taps_; ++tap) {
          const int64_t field = group * taps_ + tap;
          locate(field, position, point);
          sampler.move_to(point);
          const double weight = mask_.empty() ? 1 : mask_[field * positions_ + position];
          for (int64_t c = 0; c < members; ++c) {
            rows[c * taps_ + tap] = weight * sampler.read(planes + c * plane_);
          }
        }
        rows += members * taps_;
      }
    }
  }

 private:
  void locate(int64_t field, int64_t position, std::span<double> point) const {
    int64_t tap = field % taps_;
    int64_t rest = position;
    for (size_t axis = point.size(); axis-- > 0;) {
      const WindowAxis& along = window_[axis];
      point[axis] = static_cast<double>(along.source(rest % along.output, tap % along.kernel)) +
                    offsets_[(field * point.size() + axis) * positions_ + position] +
                    drift_.along(axis, along.input);
      rest /= along.output;
      tap /= along.kernel;
    }
  }

  const Window& window_;
  Drift drift_;
  int64_t channels_;
  int64_t groups_;
  int64_t taps_;
  int64_t plane_;
  int64_t positions_;
  Elements<double> image_;
  Elements<double> offsets_;
  Elements<double> mask_;
};

Tensor convolve_deformed(const Node& node, const Inputs& in, Drift drift) {
  const Tensor& x = in[0];
  const Tensor& weights = in[1];
  const int64_t groups = node.integer("group", 1);
  check_convolution(x, weights, optional_input(in, 3), groups);
  const Window window = WindowAttributes(node).over(spatial_shape(x), spatial_shape(weights));
  const DeformedImage image(node, in, window, drift);
  const Shape shape = output_shape(window, x.dim(0), weights.dim(0));
  const Buffer<double> y(count_of(shape));
  if (y.empty()) return {x.type(), shape, y};

  const auto bias = in.has(3) ? in[3].reals() : Elements<double>();
  const int64_t positions = image.positions();
  const int64_t tiles = (positions + kUnfoldedRows - 1) / kUnfoldedRows;
  const int64_t filters = weights.dim(0) / groups;
  const int64_t depth = image.row_size() / groups;
  parallel_for(x.dim(0) * tiles, kUnfoldedRows * weights.size(), [&](int64_t begin, int64_t end) {
    const Buffer<double> rows(multiply_sizes(kUnfoldedRows, image.row_size()));
    const Buffer<double> sums(kUnfoldedRows * filters);
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t first = tile % tiles * kUnfoldedRows;
      const int64_t count = std::min(kUnfoldedRows, positions - first);
      image.unfold(tile / tiles, first, count, rows.data());
      for (int64_t group = 0; group < groups; ++group) {
        multiply({.rows = filters,
                  .columns = count,
                  .depth = depth,
                  .a = matrix_in(weights, group * filters * depth, depth),
                  .b = {rows.data() + group * depth, image.row_size(), true},
                  .c = sums.data(),
                  .row_bias = bias.empty() ? nullptr : &bias[group * filters]});
        double* planes = &y[(tile / tiles * groups + group) * filters * positions];
        for (int64_t filter = 0; filter < filters; ++filter) {
          std::copy_n(&sums[filter * count], count, planes + filter * positions + first);
        }
      }
    }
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
