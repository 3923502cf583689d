#include "reference/machinery/elementwise.h"

#include <array>
#include <cmath>

#include "reference/machinery/axes.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// Elements in one piece: the input and the output together fill half of a 32 KiB L1 cache.
constexpr int64_t kPiece = 1024;
/// The opset that replaced the attributes `broadcast` and `axis` by NumPy's rule.
constexpr int kNumPyBroadcasting = 7;

/// `b` with its first axis under axis `axis` of `a`.
Tensor aligned_at(const Tensor& b, const Tensor& a, int64_t axis) {
  const int64_t trailing = a.rank() - normalize_axis(axis, a.rank()) - b.rank();
  if (trailing < 0) fail("{} does not fit into {} at axis {}", describe(b), describe(a), axis);
  Shape shape = b.shape();
  shape.insert(shape.end(), trailing, 1);
  return b.reshaped(shape);
}

}  // namespace

Tensor map_spans(const Tensor& x, const SpanFunction& f, int64_t cost) {
  const Buffer<double> y(x.size());
  const bool wide = x.stored() == DType::f64;
  const Elements<double> values = wide ? x.reals() : Elements<double>();
  parallel_for(x.size(), cost, [&](int64_t begin, int64_t end) {
    std::array<double, kPiece> widened;
    for (; begin < end; begin += kPiece) {
      const size_t count = std::min(kPiece, end - begin);
      if (!wide) x.read_reals(begin, {widened.data(), count});
      f({wide ? &values[begin] : widened.data(), count}, y.subspan(begin, count));
    }
  });
  return from_reals(x.type(), x.shape(), y);
}

Tensor map_integers(const Tensor& x, int64_t (*f)(int64_t)) {
  const auto values = x.integers();
  const Buffer<int64_t> y(x.size());
  std::transform(values.begin(), values.end(), y.begin(), f);
  return from_integers(x.type(), x.shape(), y);
}

Tensor test_reals(const Tensor& x, const std::function<bool(double)>& holds) {
  const auto values = x.reals();
  const Buffer<int64_t> y(x.size());
  parallel_for(x.size(), 2, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) y[i] = static_cast<int64_t>(holds(values[i]));
  });
  return {DType::boolean, x.shape(), y};
}

Kernel unary(std::function<Tensor(const Tensor&)> f) {
  return [f = std::move(f)](const Inputs& in) -> Values { return {f(in[0])}; };
}

Kernel spanwise(SpanFunction f) {
  return unary([f = std::move(f)](const Tensor& x) { return map_spans(x, f); });
}

Kernel binary(const Node& node, Tensor (*f)(const Tensor&, const Tensor&)) {
  if (node.opset < kNumPyBroadcasting && node.flag("broadcast") && node.has("axis")) {
    return [f, axis = node.integer("axis")](const Inputs& in) -> Values {
      return {f(in[0], aligned_at(in[1], in[0], axis))};
    };
  }
  return [f](const Inputs& in) -> Values { return {f(in[0], in[1])}; };
}

Tensor broadcast_integers(DType type, const Tensor& a, const Tensor& b, IntegerRule rule) {
  const Shape shape = broadcast_shape(a.shape(), b.shape());
  return from_integers(type, shape,
                       broadcast_map<int64_t, int64_t, int64_t>(shape, a.integers(), a.shape(),
                                                                b.integers(), b.shape(), 2, rule));
}

Tensor magnitude(const Tensor& x) {
  if (is_float(x.type())) return map_reals(x, [](double v) { return std::abs(v); });
  if (x.type() == DType::u64) return x;
  return map_integers(x, [](int64_t v) { return v < 0 ? kMinus(int64_t{0}, v) : v; });
}

}  // namespace onnxwhy
