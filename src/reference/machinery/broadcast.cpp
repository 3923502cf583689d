#include "reference/machinery/broadcast.h"

#include "reference/machinery/strided.h"
#include "support/error.h"

namespace onnxwhy {

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = shape[shape.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != size && shorter[i] != 1) {
      fail("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  return shape;
}

Shape broadcast_strides(const Shape& from, const Shape& to) {
  if (broadcast_shape(from, to) != to) {
    fail("the shape {} does not broadcast to {}", to_string(from), to_string(to));
  }
  Shape strides = strides_of(from);
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return strides;
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  return strided_copy(x, shape, broadcast_strides(x.shape(), shape));
}

}  // namespace onnxwhy
