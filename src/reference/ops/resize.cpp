#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/nn/checks.h"
#include "reference/nn/drift.h"
#include "reference/nn/resample.h"

namespace onnxwhy {
namespace {

using Axes = std::vector<ResizedAxis>;
using Coordinates = Resampling::Coordinates;
using Filter = Resampling::Filter;

enum class Aspect : uint8_t { stretch, not_larger, not_smaller };

/// Beyond this a size is no longer exact in a double, and far past any memory.
constexpr double kLargestSize = 0x1p53;

bool is_given(const Inputs& in, size_t index) { return in.has(index) && in[index].size() > 0; }

int64_t whole_size(double size) {
  if (!(size < kLargestSize)) fail("an output size of {} is too large", size);
  return static_cast<int64_t>(size);
}

Resampling resampling_of(const Node& node) {
  Resampling how;
  how.filter = node.text("mode", "") == "bilinear"
                   ? Filter::linear
                   : choice<Filter>(node, "mode", {"nearest", "linear", "cubic"});
  if (node.op_type == "Upsample" || node.opset < 11) return how;
  how.coordinates = choice<Coordinates>(
      node, "coordinate_transformation_mode",
      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
       "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  how.nearest = choice<Resampling::Nearest>(
      node, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  how.cubic_a = node.real("cubic_coeff_a", -0.75F);
  how.exclude_outside = node.flag("exclude_outside");
  how.antialias = node.flag("antialias");
  how.extrapolation = node.real("extrapolation_value", 0.0F);
  return how;
}

/// The product is rounded to float32 as in ONNX's shape inference: 10 * 0.7F is 7, not 6.
void apply_scales(std::span<const double> scales, Axes& axes) {
  if (scales.size() != axes.size())
    fail("{} scales do not fit {} axes", scales.size(), axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    ResizedAxis& axis = axes[i];
    axis.gain = round_to(DType::f32, scales[i]);
    if (!(axis.gain > 0)) fail("a scale must be positive, but is {}", scales[i]);
    axis.scale_given = true;
    const double size = static_cast<double>(axis.input) * axis.gain;
    axis.output = axis.gain == 1 ? axis.input : whole_size(round_to(DType::f32, size));
  }
}

void apply_sizes(const Shape& sizes, Aspect aspect, Axes& axes) {
  if (sizes.size() != axes.size()) fail("{} sizes do not fit {} axes", sizes.size(), axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    if (sizes[i] < 0) fail("the sizes {} must not be negative", to_string(sizes));
    axes[i].output = sizes[i];
    axes[i].gain = static_cast<double>(sizes[i]);
    axes[i].per = static_cast<double>(std::max<int64_t>(axes[i].input, 1));
  }
  if (aspect == Aspect::stretch) return;

  const auto [least, most] = std::minmax_element(
      axes.begin(), axes.end(),
      [](const ResizedAxis& a, const ResizedAxis& b) { return a.gain * b.per < b.gain * a.per; });
  const ResizedAxis leader = aspect == Aspect::not_larger ? *least : *most;
  for (ResizedAxis& axis : axes) {
    axis.gain = leader.gain;
    axis.per = leader.per;
    axis.output = whole_size(static_cast<double>(axis.input) * leader.gain / leader.per + 0.5);
  }
}

void apply_roi(const Tensor& roi, Axes& axes) {
  require_shape(roi, {2 * std::ssize(axes)}, "roi");
  const auto bounds = roi.reals();
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].roi_start = bounds[i];
    axes[i].roi_end = bounds[axes.size() + i];
  }
}

Axes resized_axes(const Node& node, const Inputs& in, const Resampling& how) {
  const Tensor& x = in[0];
  const Shape listed = node.integers("axes");
  Axes axes;
  for (const int64_t axis :
       listed.empty() ? all_axes(x.rank()) : normalize_axes(listed, x.rank())) {
    axes.push_back({.axis = axis, .input = x.dim(axis)});
  }
  if (node.has("height_scale")) {
    apply_scales(std::vector{1.0, 1.0, node.real("height_scale"), node.real("width_scale")}, axes);
  } else if (node.has("scales")) {
    apply_scales(node.reals("scales"), axes);
  } else if (node.op_type == "Upsample" || node.opset < 11) {
    apply_scales(in[1].reals(), axes);
  } else if (is_given(in, 2) == is_given(in, 3)) {
    fail("exactly one of scales and sizes must be given");
  } else if (is_given(in, 2)) {
    apply_scales(in[2].reals(), axes);
  } else {
    const auto aspect =
        choice<Aspect>(node, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    apply_sizes(in[3].integer_list(), aspect, axes);
  }
  if (how.coordinates == Coordinates::tf_crop_and_resize && is_given(in, 1)) apply_roi(in[1], axes);
  return axes;
}

Kernel resize(const Node& node) {
  const Resampling how = resampling_of(node);
  return [&node, how](const Inputs& in) -> Values {
    return {resample(in[0], resized_axes(node, in, how), how)};
  };
}

/// Coordinates in float32, and the cubic's weights, which cancel even on absolute values. Nearest
/// gets nothing: another pixel is never a small error.
Tensor interpolation_scale(const Node& node, const Inputs& in, const Tensor& y) {
  Resampling how = resampling_of(node);
  if (how.filter == Filter::nearest || !is_float(y.type()))
    return Tensor::filled(DType::f64, {}, 0);
  Axes axes = resized_axes(node, in, how);
  std::erase_if(axes, [](const ResizedAxis& axis) { return axis.unchanged(); });
  const Buffer<double> scale =
      coordinate_scale(y, DType::f32, axes.size(), [&](size_t i, double share) {
        Axes drifted = axes;
        drifted[i].drift = share;
        return resample(in[0], drifted, how);
      });
  if (how.filter == Filter::cubic) {
    const Buffer<double> magnitudes(in[0].size());
    in[0].read_reals(0, magnitudes);
    for (double& value : magnitudes) value = std::abs(value);
    how.absolute = true;
    const auto sums = resample({DType::f64, in[0].shape(), magnitudes}, axes, how).reals();
    for (size_t i = 0; i < scale.size(); ++i) scale[i] += std::abs(sums[i]);
  }
  return {DType::f64, y.shape(), scale};
}

}  // namespace

// As sums, so that measuring their rounding never moves a scale, and with it the output's size.
std::vector<Operator> resize_operators() {
  return {
      {"Resize", resize, Rounding::sum, {}, interpolation_scale},
      {"Upsample", resize, Rounding::sum, {}, interpolation_scale},
  };
}

}  // namespace onnxwhy
