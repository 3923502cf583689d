// Operators that read or change a shape and leave the elements where they are.

#include "reference/machinery/axes.h"
#include "reference/machinery/elementwise.h"

namespace onnxwhy {
namespace {

Kernel shape_of(const Node& node) {
  const int64_t start = node.integer("start", 0);
  const int64_t end = node.integer("end", INT64_MAX);
  return unary([=](const Tensor& x) {
    const auto place = [&](int64_t axis) {
      return x.shape().begin() +
             std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
    };
    const Shape sizes(place(start), std::max(place(start), place(end)));
    return Tensor::of_integers(DType::i64, {std::ssize(sizes)}, sizes);
  });
}

Kernel size(const Node& /*node*/) {
  return unary([](const Tensor& x) { return Tensor::of_integers(DType::i64, {}, {x.size()}); });
}

Tensor reshaped_to(const Tensor& x, const Shape& wanted, bool zero_copies) {
  const auto refuse = [&] { fail("{} cannot take the shape {}", describe(x), to_string(wanted)); };
  Shape shape = wanted;
  for (size_t axis = 0; zero_copies && axis < shape.size(); ++axis) {
    if (shape[axis] != 0) continue;
    if (axis >= x.shape().size()) refuse();
    shape[axis] = x.shape()[axis];
  }
  const auto inferred = std::find(shape.begin(), shape.end(), -1);
  if (inferred != shape.end()) *inferred = 1;
  if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; })) refuse();
  if (inferred != shape.end()) {
    if (count_of(shape) == 0) refuse();
    *inferred = x.size() / count_of(shape);
  }
  if (count_of(shape) != x.size()) refuse();
  return x.reshaped(shape);
}

Kernel reshape(const Node& node) {
  const IntegerList shape(node, "shape", 1, 5);
  const bool zero_copies = !node.flag("allowzero");
  return
      [=](const Inputs& in) -> Values { return {reshaped_to(in[0], shape.get(in), zero_copies)}; };
}

Kernel flatten_at(const Node& node) {
  const int64_t axis = node.integer("axis", 1);
  return unary([axis](const Tensor& x) {
    const int64_t cut = axis == x.rank() ? axis : normalize_axis(axis, x.rank());
    return x.reshaped({count_between(x.shape(), 0, cut), count_between(x.shape(), cut, x.rank())});
  });
}

Kernel squeeze(const Node& node) {
  const IntegerList listed(node, "axes", 1, 13);
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    Shape shape = x.shape();
    const auto axes = listed.find(in);
    if (!axes) {
      std::erase(shape, 1);
      return {x.reshaped(shape)};
    }
    constexpr int64_t kDropped = -1;
    for (const int64_t axis : *axes) {
      if (x.dim(axis) != 1) fail("axis {} of {} does not have size 1", axis, describe(x));
      shape[normalize_axis(axis, x.rank())] = kDropped;
    }
    std::erase(shape, kDropped);
    return {x.reshaped(shape)};
  };
}

Kernel unsqueeze(const Node& node) {
  const IntegerList listed(node, "axes", 1, 13);
  return [=](const Inputs& in) -> Values {
    std::vector<int64_t> axes = listed.get(in);
    axes = normalize_axes(axes, in[0].rank() + std::ssize(axes));
    std::sort(axes.begin(), axes.end());
    Shape shape = in[0].shape();
    for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
    return {in[0].reshaped(shape)};
  };
}

}  // namespace

std::vector<Operator> shapes_operators() {
  using enum Rounding;
  return {
      {"Flatten", flatten_at, exact}, {"Reshape", reshape, exact}, {"Shape", shape_of, exact},
      {"Size", size, exact},          {"Squeeze", squeeze, exact}, {"Unsqueeze", unsqueeze, exact},
  };
}

}  // namespace onnxwhy
