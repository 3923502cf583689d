// Operators that make a tensor from a few numbers.

#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/machinery/elementwise.h"
#include "reference/machinery/strided.h"

namespace onnxwhy {
namespace {

Tensor constant_value(const Node& node) {
  if (node.has("value")) return node.tensor("value");
  if (node.has("sparse_value")) return node.tensor("sparse_value");
  if (node.has("value_float")) return Tensor::of_reals(DType::f32, {}, {node.real("value_float")});
  if (node.has("value_int"))
    return Tensor::of_integers(DType::i64, {}, {node.integer("value_int")});
  if (node.has("value_string")) return {{}, std::vector{node.text("value_string")}};
  if (node.has("value_floats")) {
    const auto values = node.reals("value_floats");
    return Tensor::of_reals(DType::f32, {std::ssize(values)}, values);
  }
  if (node.has("value_ints")) {
    const auto values = node.integers("value_ints");
    return Tensor::of_integers(DType::i64, {std::ssize(values)}, values);
  }
  if (!node.has("value_strings")) fail("a Constant needs a value");
  const auto values = node.texts("value_strings");
  return {{std::ssize(values)}, values};
}

Kernel constant(const Node& node) {
  return [value = constant_value(node)](const Inputs& /*in*/) -> Values { return {value}; };
}

Kernel constant_of_shape(const Node& node) {
  const Tensor value = node.has("value") ? node.tensor("value").reshaped({}) : zero_of(DType::f32);
  return unary([value](const Tensor& shape) { return broadcast_to(value, shape.integer_list()); });
}

Tensor integer_range(DType type, int64_t start, int64_t limit, int64_t delta) {
  const bool rising = delta > 0;
  uint64_t count = 0;
  if (rising ? start < limit : start > limit) {
    const auto distance =
        static_cast<uint64_t>(rising ? kMinus(limit, start) : kMinus(start, limit));
    count = (distance - 1) / static_cast<uint64_t>(rising ? delta : kMinus(int64_t{0}, delta)) + 1;
  }
  const Buffer<int64_t> y(static_cast<int64_t>(std::min<uint64_t>(count, INT64_MAX)));
  for (int64_t i = 0; i < std::ssize(y); ++i) y[i] = kPlus(start, kTimes(i, delta));
  return {type, {std::ssize(y)}, y};
}

/// The count is a decision, so it is taken with the roundings of the type that it is computed in.
int64_t range_count(const Inputs& in, DType working) {
  const auto given = [&](size_t i) { return round_to(in[0].type(), in[i].real()); };
  const double distance = round_to(working, given(1) - given(0));
  const double count = std::ceil(round_to(working, distance / given(2)));
  if (!(count < 0x1p62))
    fail("the range from {} to {} by {} has no end", given(0), given(1), given(2));
  return count > 0 ? static_cast<int64_t>(count) : 0;
}

Kernel range(const Node& node) {
  const DType stash = dtype_from_code(node.integer("stash_type", 1));
  if (!is_float(stash)) fail("`stash_type` must be floating, not {}", name_of(stash));
  return [stash](const Inputs& in) -> Values {
    const DType type = in[0].type();
    require_same_type(in[0], in[1]);
    require_same_type(in[0], in[2]);
    if (in[2].real() == 0) fail("`delta` must not be 0");
    if (!is_float(type)) {
      return {integer_range(type, in[0].integer(), in[1].integer(), in[2].integer())};
    }
    const double start = in[0].real();
    const double delta = in[2].real();
    const Buffer<double> y(range_count(in, bits_of(type) < 32 ? stash : type));
    for (size_t i = 0; i < y.size(); ++i) y[i] = start + static_cast<double>(i) * delta;
    return {Tensor(type, {std::ssize(y)}, y)};
  };
}

/// The specification's function body adds `delta` again and again, and each addition that is not
/// exact may round the same way.
Tensor drift_of_range(const Node& /*node*/, const Inputs& /*in*/, const Tensor& y) {
  const Buffer<double> scale(y.size(), 0);
  if (is_float(y.type()) && bits_of(y.type()) >= 32) {
    const auto values = y.reals();
    for (size_t i = 1; i < values.size(); ++i) {
      const bool rounds = round_to(y.type(), values[i]) != values[i] || y.type() == DType::f64;
      scale[i] = scale[i - 1] + (rounds ? std::abs(values[i]) : 0);
    }
  }
  return {DType::f64, y.shape(), scale};
}

Kernel eye_like(const Node& node) {
  const int64_t k = node.integer("k", 0);
  const auto type =
      node.has("dtype") ? std::optional(dtype_from_code(node.integer("dtype"))) : std::nullopt;
  return unary([=](const Tensor& x) {
    if (x.rank() != 2) fail("the input must be a matrix, not {}", describe(x));
    const int64_t columns = x.dim(1);
    const Buffer<double> y(x.size());
    for (int64_t i = 0; i < x.size(); ++i) y[i] = i % columns - i / columns == k ? 1 : 0;
    return from_reals(type.value_or(x.type()), x.shape(), y);
  });
}

/// An index out of range sets nothing.
Kernel one_hot(const Node& node) {
  const int64_t axis = node.integer("axis", -1);
  return [=](const Inputs& in) -> Values {
    const auto indices = convert(in[0], DType::i64).integers();
    const int64_t depth = convert(in[1], DType::i64).integer();
    if (in[2].size() != 2) fail("`values` must be [off, on], not {}", describe(in[2]));
    Shape shape = in[0].shape();
    shape.insert(shape.begin() + normalize_axis(axis, in[0].rank() + 1), depth);
    const AroundAxis around = around_axis(shape, axis);

    Assembly y(in[2], shape);
    y.copy(0, in[2], 0, y.size(), 0);
    for (int64_t line = 0; line < std::ssize(indices); ++line) {
      if (indices[line] < -depth || indices[line] >= depth) continue;
      y.copy(around.start_of(line) + normalize_index(indices[line], depth) * around.inner, in[2],
             1);
    }
    return {y.finish()};
  };
}

}  // namespace

std::vector<Operator> generators_operators() {
  using enum Rounding;
  return {
      {"Constant", constant, exact},
      {"ConstantOfShape", constant_of_shape, exact},
      {"EyeLike", eye_like, exact},
      {"OneHot", one_hot, exact},
      {"Range", range, single, {}, drift_of_range},
  };
}

}  // namespace onnxwhy
