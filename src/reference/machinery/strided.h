#pragma once

#include <string>
#include <vector>

#include "tensor/tensor.h"
#include "tensor/text_budget.h"

// Data movement for every element type. It copies the stored bytes, and so widens nothing.
namespace onnxwhy {

/// A tensor being put together from the elements of others. Threads may write different parts.
class Assembly {
 public:
  /// Every source must have the type and the storage of `like`: see `stored_alike`.
  Assembly(const Tensor& like, Shape shape);

  /// Sets `count` elements from flat index `to` on, to those of `source` at `from`, `from +
  /// step`...
  void copy(int64_t to, const Tensor& source, int64_t from, int64_t count = 1, int64_t step = 1);
  int64_t size() const { return size_; }
  Tensor finish();

 private:
  DType type_;
  DType stored_;
  Shape shape_;
  int64_t size_;
  size_t width_ = 0;
  std::shared_ptr<void> memory_;
  std::vector<std::string> strings_;
  TextBudget text_;
};

/// The tensors, widened only if their storage differs. Throws unless they have one type.
std::vector<Tensor> stored_alike(std::vector<Tensor> tensors);

/// The tensor of `shape` whose element at `index` is `x[offset + dot(index, strides)]`.
Tensor strided_copy(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset = 0);

/// Axis i of the result is axis `order[i]` of `x`. Throws unless `order` is a permutation.
Tensor transpose(const Tensor& x, const std::vector<int64_t>& order);

/// The indices [begin, begin + length) of one axis. Throws if they are out of range.
Tensor slice_axis(const Tensor& x, int64_t axis, int64_t begin, int64_t length);

/// The given indices of one axis, negative ones from the end. Throws if one is out of range.
Tensor select_along(const Tensor& x, int64_t axis, std::span<const int64_t> indices);

Tensor concatenate(std::vector<Tensor> parts, int64_t axis);
/// Joins tensors of one shape along a new axis.
Tensor stack(std::vector<Tensor> parts, int64_t axis);
/// Consecutive parts of one axis. Throws unless the sizes add up to it.
std::vector<Tensor> split(const Tensor& x, int64_t axis, const std::vector<int64_t>& sizes);
/// One index of an axis, without that axis.
Tensor unstack(const Tensor& x, int64_t axis, int64_t index);

/// A scalar: 0, false or the empty string.
Tensor zero_of(DType type);

}  // namespace onnxwhy
