#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace onnxwhy {

/// The attributes of Resize that say how a value is found.
struct Resampling {
  enum class Filter : uint8_t { nearest, linear, cubic };
  enum class Coordinates : uint8_t {
    half_pixel,
    half_pixel_symmetric,
    pytorch_half_pixel,
    align_corners,
    asymmetric,
    tf_half_pixel_for_nn,
    tf_crop_and_resize,
  };
  /// `before_opset_11` is floor when enlarging and ceil when shrinking.
  enum class Nearest : uint8_t { prefer_floor, prefer_ceil, floor, ceil, before_opset_11 };

  Filter filter = Filter::nearest;
  Coordinates coordinates = Coordinates::asymmetric;
  Nearest nearest = Nearest::before_opset_11;
  double cubic_a = -0.75;
  bool exclude_outside = false;
  bool antialias = false;
  double extrapolation = 0;
  /// Takes the weights' magnitudes, which on |x| gives the scale of the sums.
  bool absolute = false;
};

struct ResizedAxis {
  int64_t axis = 0;
  int64_t input = 0;
  int64_t output = 0;
  /// The scale is `gain / per`, so that one that comes from sizes stays exact.
  double gain = 1;
  double per = 1;
  bool scale_given = false;
  double roi_start = 0;
  double roi_end = 1;
  /// Moves each source coordinate by this share of its size, to see what its rounding does.
  double drift = 0;

  bool unchanged() const {
    return input == output && gain == per && roi_start == 0 && roi_end == 1;
  }
};

/// Resize, one axis after the other. Integers are rounded once, at the end.
Tensor resample(const Tensor& x, const std::vector<ResizedAxis>& axes, const Resampling& how);

/// One term of an interpolation.
struct Tap {
  int64_t index;
  double weight;
};

/// Keys' cubic convolution kernel.
double cubic_weight(double distance, double a);

}  // namespace onnxwhy
