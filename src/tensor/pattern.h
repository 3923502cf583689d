#pragma once

#include <optional>
#include <string>

#include "tensor/tensor.h"

namespace onnxwhy {

/// The way in which a wrong tensor is wrong.
struct Pattern {
  enum class Kind : uint8_t {
    shape,       ///< other sizes, and none of the below
    permuted,    ///< the same values in other places
    reversed,    ///< reversed along an axis, such as RGB for BGR
    scaled,      ///< a constant factor, overall or for each channel
    offset,      ///< a constant offset, likewise
    affine,      ///< both
    borders,     ///< only the edges of the spatial axes
    one_slice,   ///< only one index of an axis, such as one batch item
    onward,      ///< only from one position of an axis onward
    non_finite,  ///< only NaN or infinity
    constant,    ///< one value everywhere
  };
  Kind kind;
  /// A clause such as "the same values in other places: axes (0, 2, 3, 1)".
  std::string description;
};

/// The pattern of `actual` against `expected`, if it has one. Elements within `tolerance` are
/// equal.
std::optional<Pattern> find_pattern(const Tensor& expected, const Tensor& actual, double tolerance);

/// How far decisions taken along the last axis agree.
struct Agreement {
  int64_t rows = 0;
  int64_t k = 0;          ///< 5, or the length of the axis if that is less
  int64_t same_top1 = 0;  ///< rows
  int64_t same_topk = 0;  ///< rows whose k best are the same set
};

/// Nothing unless both are floating, of one shape, with a last axis longer than 1.
std::optional<Agreement> decision_agreement(const Tensor& expected, const Tensor& actual);

}  // namespace onnxwhy
