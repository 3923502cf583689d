#pragma once

#include <optional>

#include "tensor/pattern.h"
#include "tensor/statistics.h"

namespace onnxwhy {

/// Attention masks add -10000 or less. Such elements must not set the scale for the others.
inline constexpr double kMaskMagnitude = 9000;

/// As in NumPy's `isclose`: a difference may be `absolute + relative * |expected|`.
struct Allowance {
  double absolute = 0;
  double relative = 0;
};

/// What rounding in the type `coarsest` leaves in the output of an ordinary network. With no model
/// to compute it from, this is a rule of thumb. Zero unless the type is floating.
Allowance usual_rounding(const Tensor& expected, DType coarsest);

/// Every figure of how near two tensors are.
struct Closeness {
  Difference difference;
  Allowance tolerance;
  int64_t beyond = 0;  ///< elements outside the tolerance, if the shapes are equal
  std::optional<double> cosine;
  std::optional<double> sqnr_db;  ///< the power of `expected` over that of the difference
  std::optional<Pattern> pattern;
  std::optional<Agreement> agreement;

  bool close() const { return difference.same_shape && beyond == 0; }
};

Closeness measure_closeness(const Tensor& expected, const Tensor& actual, Allowance tolerance);

}  // namespace onnxwhy
