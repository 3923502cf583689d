#include "reference/machinery/axes.h"

#include <numeric>

namespace onnxwhy {

int64_t normalize_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) fail("there is no axis {} in a tensor of rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

std::vector<int64_t> normalize_axes(std::vector<int64_t> axes, int64_t rank) {
  std::vector<bool> seen(rank);
  for (int64_t& axis : axes) {
    axis = normalize_axis(axis, rank);
    if (seen[axis]) fail("axis {} is named twice", axis);
    seen[axis] = true;
  }
  return axes;
}

std::vector<int64_t> all_axes(int64_t rank) {
  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

int64_t normalize_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) fail("index {} is out of range for size {}", index, size);
  return index < 0 ? index + size : index;
}

int64_t count_between(const Shape& shape, int64_t begin, int64_t end) {
  return count_of(std::span(shape).subspan(begin, end - begin));
}

AroundAxis around_axis(const Shape& shape, int64_t axis) {
  const int64_t rank = std::ssize(shape);
  axis = normalize_axis(axis, rank);
  return {count_between(shape, 0, axis), shape[axis], count_between(shape, axis + 1, rank)};
}

Shape with_size(Shape shape, int64_t axis, int64_t size) {
  shape[normalize_axis(axis, std::ssize(shape))] = size;
  return shape;
}

int64_t add_sizes(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("the size {} + {} overflows", a, b);
  return sum;
}

int64_t multiply_sizes(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("the size {} * {} overflows", a, b);
  return product;
}

IntegerList::IntegerList(const Node& node, std::string_view attribute, size_t input,
                         int input_since)
    : name_(attribute) {
  if (node.opset >= input_since) {
    input_ = input;
  } else if (node.has(attribute)) {
    attribute_ = node.integers(attribute);
  }
}

std::optional<std::vector<int64_t>> IntegerList::find(const Inputs& inputs) const {
  if (input_ && inputs.has(*input_)) return inputs[*input_].integer_list();
  return attribute_;
}

std::vector<int64_t> IntegerList::get(const Inputs& inputs) const {
  auto list = find(inputs);
  if (!list) fail("the {} `{}` is missing", input_ ? "input" : "attribute", name_);
  return std::move(*list);
}

}  // namespace onnxwhy
