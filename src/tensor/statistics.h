#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace onnxwhy {

/// Figures of a numeric tensor that do not depend on the order of its elements.
/// All but the counts are taken over the finite ones.
struct Summary {
  int64_t finite = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double mean_abs = 0;
  double rms = 0;

  double largest() const { return std::max(-min, max); }
};

Summary summarize(const Tensor& tensor);

/// How far one tensor is from another. NaN equals NaN, and an infinity equals itself.
struct Difference {
  bool same_shape = true;    ///< if not, the distances are infinite
  int64_t unequal = 0;       ///< elements that are not identical
  int64_t incomparable = 0;  ///< those among them where a side is NaN, infinite or a string
  double max_abs = 0;        ///< over the comparable ones, as is `rms`
  double rms = 0;
  int64_t worst = 0;  ///< flat index of `max_abs`

  bool identical() const { return same_shape && unequal == 0; }
  /// `max_abs`, or infinity where the difference has no size.
  double largest() const;
};

Difference difference(const Tensor& expected, const Tensor& actual);

}  // namespace onnxwhy
