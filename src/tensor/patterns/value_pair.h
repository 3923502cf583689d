#pragma once

#include <cmath>
#include <optional>

#include "tensor/pattern.h"

namespace onnxwhy {

/// Two numeric tensors of one size that differ.
struct ValuePair {
  Shape shape;  ///< of `expected`
  Shape actual_shape;
  Elements<double> expected;
  Elements<double> actual;
  double tolerance = 0;
  /// What a pattern must shrink each difference to, besides `tolerance`: a small part of the
  /// largest, so that noise which barely passes the tolerance has no pattern.
  double explained = 0;
  double roundoff = 0;  ///< of the coarser type

  int64_t size() const { return std::ssize(expected); }
  double limit() const { return std::min(tolerance, explained); }
};

/// 0 between two NaNs or equal infinities, and infinite where only one side is so.
inline double gap_between(double expected, double actual) {
  if (expected == actual || (std::isnan(expected) && std::isnan(actual))) return 0;
  return std::isfinite(expected) && std::isfinite(actual) ? std::abs(actual - expected) : INFINITY;
}

/// Reversed or permuted.
std::optional<Pattern> find_rearrangement(const ValuePair& pair);
/// Scaled, offset or both. The shapes must be equal.
std::optional<Pattern> find_linear_map(const ValuePair& pair);
/// One slice, onward or borders. The shapes must be equal.
std::optional<Pattern> find_region(const ValuePair& pair);

}  // namespace onnxwhy
