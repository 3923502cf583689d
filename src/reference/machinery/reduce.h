#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace onnxwhy {

/// An associative way to combine numbers. Integers wrap, and a NaN is passed on.
enum class Fold : uint8_t { sum, product, max, min };

/// `x` folded over distinct, normalized axes, which stay with size 1. Where there is nothing to
/// fold the result is the identity: 0, 1, or the type's lowest or highest value.
Tensor reduce(const Tensor& x, std::vector<int64_t> axes, Fold fold);

/// The running fold along an axis. An `exclusive` one leaves out the element itself.
Tensor accumulate(const Tensor& x, int64_t axis, Fold fold, bool exclusive, bool reverse);

/// `data` with row i of `updates`, of `width` elements, folded into it from flat index `starts[i]`.
Tensor fold_into(const Tensor& data, std::span<const int64_t> starts, int64_t width,
                 const Tensor& updates, Fold fold);

}  // namespace onnxwhy
