#include "reference/machinery/walk.h"

#include "support/parallel.h"

namespace onnxwhy {
namespace {

void walk_range(const Layout& layout, int64_t begin, int64_t end,
                const std::function<void(const Run&)>& body) {
  const Shape& shape = layout.shape;
  const size_t last = shape.size() - 1;
  Run run{.first = begin};
  Shape index(shape.size());
  const auto move = [&](size_t axis, int64_t by) {
    index[axis] += by;
    for (size_t k = 0; k < layout.strides.size(); ++k) {
      run.offset[k] += by * layout.strides[k][axis];
    }
  };

  for (size_t k = 0; k < layout.strides.size(); ++k) run.step[k] = layout.strides[k][last];
  for (size_t axis = shape.size(); axis-- > 0; begin /= shape[axis]) {
    move(axis, begin % shape[axis]);
  }
  while (run.first < end) {
    run.length = std::min(shape[last] - index[last], end - run.first);
    body(run);
    run.first += run.length;
    move(last, -index[last]);
    for (size_t axis = last; axis-- > 0;) {
      move(axis, 1);
      if (index[axis] < shape[axis]) break;
      move(axis, -index[axis]);
    }
  }
}

}  // namespace

Layout Layout::merged() const {
  Layout result{{1}, std::vector<Shape>(strides.size(), Shape{0})};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    bool continues = true;
    for (size_t k = 0; k < strides.size(); ++k) {
      continues &= result.strides[k].back() == strides[k][axis] * shape[axis];
    }
    if (!continues && result.shape.back() != 1) {
      result.shape.push_back(1);
      for (Shape& merged : result.strides) merged.push_back(0);
    }
    result.shape.back() *= shape[axis];
    for (size_t k = 0; k < strides.size(); ++k) result.strides[k].back() = strides[k][axis];
  }
  return result;
}

void for_each_run(const Layout& layout, int64_t cost, const std::function<void(const Run&)>& body) {
  const int64_t count = count_of(layout.shape);
  if (count == 0) return;
  const Layout merged = layout.merged();
  parallel_for(count, cost,
               [&](int64_t begin, int64_t end) { walk_range(merged, begin, end, body); });
}

}  // namespace onnxwhy
