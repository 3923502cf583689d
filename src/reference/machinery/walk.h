#pragma once

#include <array>
#include <functional>
#include <vector>

#include "tensor/tensor.h"

namespace onnxwhy {

/// A shape, and the strides at which each of several operands is read along it.
struct Layout {
  static constexpr size_t kMostOperands = 3;

  Shape shape;
  std::vector<Shape> strides;

  /// The same walk over the fewest axes, but at least one. The shape must hold elements.
  Layout merged() const;
};

/// Elements that are consecutive in the shape and evenly spaced in each operand.
struct Run {
  int64_t first = 0;  ///< flat index in the shape
  int64_t length = 0;
  std::array<int64_t, Layout::kMostOperands> offset{};
  std::array<int64_t, Layout::kMostOperands> step{};
};

/// Covers the shape with runs, on several threads. `cost` is per element, as in `parallel_for`.
void for_each_run(const Layout& layout, int64_t cost, const std::function<void(const Run&)>& body);

}  // namespace onnxwhy
