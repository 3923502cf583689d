#include <array>
#include <cmath>
#include <limits>

#include "reference/machinery/axes.h"
#include "reference/nn/checks.h"
#include "reference/nn/drift.h"
#include "reference/nn/resample.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Samples along one side of a bin. Real regions take a few, so more come from a broken box.
constexpr double kMostSamples = 1 << 12;

/// Fills [regions, channels, height, width]. `pool(region)` gives the function that pools a
/// channel.
using PoolChannel = std::function<void(const double* channel, double* into)>;
Tensor pool_regions(const Tensor& x, const Shape& images, const Shape& bins,
                    const std::function<PoolChannel(int64_t)>& pool) {
  require_floating(x, "X");
  if (bins.size() != 2 || bins[0] < 1 || bins[1] < 1) {
    fail("the pooled height and width must be positive, but are {}", to_string(bins));
  }
  const int64_t channels = x.dim(1);
  const Shape shape{std::ssize(images), channels, bins[0], bins[1]};
  const Buffer<double> y(count_of(shape));
  if (y.empty()) return {x.type(), shape, y};
  const auto input = x.reals();
  const int64_t plane = count_between(x.shape(), 2, 4);
  parallel_for(shape[0], std::ssize(y) / shape[0] * 16, [&](int64_t begin, int64_t end) {
    for (int64_t region = begin; region < end; ++region) {
      const int64_t image = images[region];
      if (image < 0 || image >= x.dim(0)) fail("{} has no image {}", describe(x), image);
      const PoolChannel pool_channel = pool(region);
      for (int64_t c = 0; c < channels; ++c) {
        pool_channel(input.data() + (image * channels + c) * plane,
                     &y[(region * channels + c) * bins[0] * bins[1]]);
      }
    }
  });
  return {x.type(), shape, y};
}

struct Alignment {
  explicit Alignment(const Node& node)
      : largest(choice_index(node, "mode", {"avg", "max"}) == 1),
        half_pixel(choice_index(node, "coordinate_transformation_mode",
                                {"half_pixel", "output_half_pixel"}) == 0 &&
                   node.opset >= 16),
        scale(node.real("spatial_scale", 1.0F)),
        ratio(static_cast<double>(node.integer("sampling_ratio", 0))),
        bins{node.integer("output_height", 1), node.integer("output_width", 1)} {}

  bool largest;
  bool half_pixel;
  double scale;
  double ratio;
  Shape bins;
  std::array<double, 2> drift{};
};

/// One side of a bin: two taps for each of its samples that lies on the image.
struct BinSide {
  std::vector<Tap> taps;
  int64_t samples = 0;

  bool inside() const { return std::ssize(taps) == 2 * samples; }
};

double samples_in_bin(const Alignment& how, double from, double to, int64_t bins, DType type) {
  if (how.ratio > 0) return how.ratio;
  // The count is a decision, so it is taken on what the declared type can hold.
  const auto held = [type](double value) {
    return round_to(type == DType::f64 ? type : DType::f32, value);
  };
  const auto scaled = [&](double edge) {
    return held(held(edge * how.scale) - (how.half_pixel ? 0.5 : 0));
  };
  const double length = std::max(held(scaled(to) - scaled(from)), how.half_pixel ? 0.0 : 1.0);
  return std::ceil(held(length / static_cast<double>(bins)));
}

std::vector<BinSide> sides_of(const Alignment& how, const double* box, const Tensor& x, int axis) {
  const int64_t bins = how.bins[axis];
  const int64_t size = x.dim(2 + axis);
  const double from = box[1 - axis];  // a box lists x first
  const double to = box[3 - axis];
  const double samples = samples_in_bin(how, from, to, bins, x.type());
  if (!(samples <= kMostSamples))
    fail<Unsupported>("a region from {} to {} is too large", from, to);
  const double start = from * how.scale - (how.half_pixel ? 0.5 : 0);
  const double length = std::max((to - from) * how.scale, how.half_pixel ? -kInfinity : 1.0);
  const auto last = static_cast<double>(size - 1);

  std::vector<BinSide> sides(bins, {.samples = static_cast<int64_t>(samples)});
  for (int64_t bin = 0; bin < bins; ++bin) {
    for (int64_t i = 0; i < sides[bin].samples && size > 0; ++i) {
      const double share = static_cast<double>(bin) + (static_cast<double>(i) + 0.5) / samples;
      const double exact = start + share * length / static_cast<double>(bins);
      const double coordinate = exact + how.drift[axis] * (std::abs(exact) + std::abs(start) + 1);
      if (!(coordinate >= -1 && coordinate <= last + 1)) continue;
      const double inside = std::clamp(coordinate, 0.0, last);
      const auto low = static_cast<int64_t>(inside);
      const double above = inside - std::floor(inside);
      sides[bin].taps.insert(sides[bin].taps.end(),
                             {{low, 1 - above}, {std::min(low + 1, size - 1), above}});
    }
  }
  return sides;
}

/// The largest is that of the weighted corners, not of the samples, as ONNX's own tests define it.
double pool_bin(const double* channel, int64_t width, const BinSide& rows, const BinSide& columns,
                bool largest) {
  const auto samples = static_cast<double>(rows.samples * columns.samples);
  if (samples == 0) return 0;
  double result = largest && rows.inside() && columns.inside() ? -kInfinity : 0;
  for (const Tap& row : rows.taps) {
    for (const Tap& column : columns.taps) {
      const double term = row.weight * column.weight * channel[row.index * width + column.index];
      result = largest ? std::max(result, term) : result + term;
    }
  }
  return largest ? result : result / samples;
}

Tensor align_regions(const Alignment& how, const Inputs& in) {
  const Tensor& x = in[0];
  require_rank(x, 4, "X");
  require_shape(in[1], {in[2].size(), 4}, "rois");
  const auto boxes = in[1].reals();
  return pool_regions(x, in[2].integer_list(), how.bins, [&](int64_t region) -> PoolChannel {
    return [&, rows = sides_of(how, &boxes[4 * region], x, 0),
            columns = sides_of(how, &boxes[4 * region], x, 1),
            width = x.dim(3)](const double* channel, double* into) {
      for (const BinSide& row : rows) {
        for (const BinSide& column : columns) {
          *into++ = pool_bin(channel, width, row, column, how.largest);
        }
      }
    };
  });
}

Kernel roi_align(const Node& node) {
  return [how = Alignment(node)](const Inputs& in) -> Values { return {align_regions(how, in)}; };
}

Tensor alignment_scale(const Node& node, const Inputs& in, const Tensor& y) {
  const auto drifted = [&](size_t axis, double share) {
    Alignment how(node);
    how.drift[axis] = share;
    return align_regions(how, in);
  };
  return {DType::f64, y.shape(), coordinate_scale(y, y.type(), 2, drifted)};
}

using Bounds = std::vector<std::pair<int64_t, int64_t>>;

/// The specification leaves the bins to Fast R-CNN's definition, which is in float32.
Bounds bin_bounds(double from, double to, float scale, int64_t bins, int64_t size) {
  const float start = std::round(static_cast<float>(from) * scale);
  const float length = std::max(std::round(static_cast<float>(to) * scale) - start + 1, 1.0F);
  if (!std::isfinite(start + length)) fail("a region from {} to {} is not finite", from, to);
  const float step = length / static_cast<float>(bins);
  const auto inside = [&](float offset) {
    return static_cast<int64_t>(std::clamp<double>(start + offset, 0, static_cast<double>(size)));
  };
  Bounds bounds;
  for (int64_t bin = 0; bin < bins; ++bin) {
    bounds.emplace_back(inside(std::floor(static_cast<float>(bin) * step)),
                        inside(std::ceil(static_cast<float>(bin + 1) * step)));
  }
  return bounds;
}

void largest_in_bins(const double* channel, int64_t width, const Bounds& rows,
                     const Bounds& columns, double* into) {
  for (const auto& [top, bottom] : rows) {
    for (const auto& [left, right] : columns) {
      double best = top < bottom && left < right ? -kInfinity : 0;
      for (int64_t row = top; row < bottom; ++row) {
        for (int64_t i = left; i < right; ++i) best = std::max(best, channel[row * width + i]);
      }
      *into++ = best;
    }
  }
}

Kernel max_roi_pool(const Node& node) {
  const Shape bins = node.integers("pooled_shape");
  const auto scale = static_cast<float>(node.real("spatial_scale", 1.0F));
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    require_rank(x, 4, "X");
    require_shape(in[1], {in[1].dim(0), 5}, "rois");
    const auto boxes = in[1].reals();
    Shape images;
    for (size_t i = 0; i < boxes.size(); i += 5) {
      const bool exists = boxes[i] >= 0 && boxes[i] < static_cast<double>(x.dim(0));
      if (!exists) fail("{} has no image {}", describe(x), boxes[i]);
      images.push_back(static_cast<int64_t>(boxes[i]));
    }
    return {pool_regions(x, images, bins, [&](int64_t region) -> PoolChannel {
      const double* box = &boxes[5 * region + 1];
      return [rows = bin_bounds(box[1], box[3], scale, bins[0], x.dim(2)),
              columns = bin_bounds(box[0], box[2], scale, bins[1], x.dim(3)),
              width = x.dim(3)](const double* channel, double* into) {
        largest_in_bins(channel, width, rows, columns, into);
      };
    })};
  };
}

}  // namespace

std::vector<Operator> region_operators() {
  return {
      {"RoiAlign", roi_align, Rounding::composite, {}, alignment_scale},
      {"MaxRoiPool", max_roi_pool, Rounding::discrete},
  };
}

}  // namespace onnxwhy
