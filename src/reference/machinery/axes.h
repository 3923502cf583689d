#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "reference/kernel.h"

namespace onnxwhy {

/// `axis` in [0, rank), a negative one counted from the end. Throws if there is no such axis.
int64_t normalize_axis(int64_t axis, int64_t rank);
/// The same for each, in the given order. Throws if an axis is named twice.
std::vector<int64_t> normalize_axes(std::vector<int64_t> axes, int64_t rank);
/// 0, 1, ... rank - 1
std::vector<int64_t> all_axes(int64_t rank);

/// `index` in [0, size), a negative one counted from the end. Throws if it is out of range.
int64_t normalize_index(int64_t index, int64_t size);

/// The number of elements in the axes [begin, end).
int64_t count_between(const Shape& shape, int64_t begin, int64_t end);

/// A shape seen as [outer, length, inner] around one axis.
struct AroundAxis {
  int64_t outer;
  int64_t length;
  int64_t inner;

  /// A line is the `length` elements along the axis, which lie `inner` apart.
  int64_t lines() const { return outer * inner; }
  int64_t start_of(int64_t line) const { return line / inner * length * inner + line % inner; }
};

/// A negative axis counts from the end.
AroundAxis around_axis(const Shape& shape, int64_t axis);
/// `shape` with another size on one axis.
Shape with_size(Shape shape, int64_t axis, int64_t size);

/// Sizes from a file: these throw rather than overflow.
int64_t add_sizes(int64_t a, int64_t b);
int64_t multiply_sizes(int64_t a, int64_t b);

/// A list that was an attribute, and has been an input since some opset.
class IntegerList {
 public:
  IntegerList(const Node& node, std::string_view attribute, size_t input, int input_since);

  std::optional<std::vector<int64_t>> find(const Inputs& inputs) const;
  /// Throws if it is omitted.
  std::vector<int64_t> get(const Inputs& inputs) const;

 private:
  std::string_view name_;
  std::optional<size_t> input_;
  std::optional<std::vector<int64_t>> attribute_;
};

}  // namespace onnxwhy
