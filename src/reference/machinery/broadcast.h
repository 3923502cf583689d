#pragma once

#include "reference/machinery/walk.h"
#include "tensor/tensor.h"

namespace onnxwhy {

/// NumPy's rule. Throws if the shapes do not fit.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// The strides at which a tensor of shape `from` is read along `to`: 0 where it repeats. Throws
/// unless `from` broadcasts to exactly `to`.
Shape broadcast_strides(const Shape& from, const Shape& to);

/// `x` repeated to fill `shape`, for any element type, stored as it was.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// `f(a, b)` for each element of `shape`, to which both operands must broadcast.
template <class Result, class A, class B, class F>
Buffer<Result> broadcast_map(const Shape& shape, std::span<const A> a, const Shape& a_shape,
                             std::span<const B> b, const Shape& b_shape, int64_t cost, F f) {
  Buffer<Result> result(count_of(shape));
  const Layout layout{shape,
                      {broadcast_strides(a_shape, shape), broadcast_strides(b_shape, shape)}};
  for_each_run(layout, cost, [&](const Run& run) {
    Result* __restrict y = result.data() + run.first;
    const A* left = a.data() + run.offset[0];
    const B* right = b.data() + run.offset[1];
    const int64_t length = run.length;
    // A step is 1, or 0 where the operand repeats. Three loops, so that each one vectorizes.
    if (run.step[0] == 0) {
      for (int64_t i = 0; i < length; ++i) y[i] = f(*left, right[i]);
    } else if (run.step[1] == 0) {
      for (int64_t i = 0; i < length; ++i) y[i] = f(left[i], *right);
    } else {
      for (int64_t i = 0; i < length; ++i) y[i] = f(left[i], right[i]);
    }
  });
  return result;
}

/// `f(double, double)` over two numeric tensors that broadcast, as a tensor of `a`'s floating type.
template <class F>
Tensor broadcast_reals(const Tensor& a, const Tensor& b, F f, int64_t cost = 1) {
  const Shape shape = broadcast_shape(a.shape(), b.shape());
  return {a.type(), shape,
          broadcast_map<double, double, double>(shape, a.reals(), a.shape(), b.reals(), b.shape(),
                                                cost, f)};
}

}  // namespace onnxwhy
