#pragma once

#include <functional>

#include "reference/kernel.h"
#include "reference/machinery/broadcast.h"
#include "reference/machinery/numbers.h"

namespace onnxwhy {

/// The `cost` of one exponential or the like, as `parallel_for` counts it.
inline constexpr int64_t kTranscendental = 16;

/// Computes `y` from `x`, which has its size and is other memory.
using SpanFunction = std::function<void(std::span<const double> x, std::span<double> y)>;

/// `f` over the elements, on several threads, in pieces that stay in the cache. The result has the
/// type of `x`, and so is truncated if that is an integer.
Tensor map_spans(const Tensor& x, const SpanFunction& f, int64_t cost = kTranscendental);

template <class F>
Tensor map_reals(const Tensor& x, F f, int64_t cost = 1) {
  const auto on_span = [f](std::span<const double> from, std::span<double> to) {
    const F local = f;  // a copy that the stores cannot alias
    for (size_t i = 0; i < from.size(); ++i) to[i] = local(from[i]);
  };
  return map_spans(x, on_span, cost);
}

/// The result is wrapped into the type of `x`.
Tensor map_integers(const Tensor& x, int64_t (*f)(int64_t));
/// A bool for each element.
Tensor test_reals(const Tensor& x, const std::function<bool(double)>& holds);

/// The kernel of an operator with one input and one output.
Kernel unary(std::function<Tensor(const Tensor&)> f);
Kernel spanwise(SpanFunction f);

template <class F>
Kernel elementwise(F f, int64_t cost = 1) {
  return unary([f, cost](const Tensor& x) { return map_reals(x, f, cost); });
}

/// The kernel of an operator with two inputs that broadcast, by the rule of the node's opset.
Kernel binary(const Node& node, Tensor (*f)(const Tensor&, const Tensor&));

/// `rule` over two integer or bool tensors that broadcast, wrapped into `type`.
Tensor broadcast_integers(DType type, const Tensor& a, const Tensor& b, IntegerRule rule);

/// A rule for all numbers, such as `kPlus`, over two tensors of one type that broadcast.
template <class Rule>
Tensor combine(const Tensor& a, const Tensor& b, Rule rule) {
  require_same_type(a, b);
  if (is_float(a.type())) return broadcast_reals(a, b, rule);
  return broadcast_integers(a.type(), a, b, integer_rule(rule, a.type()));
}

/// |x|, for any number.
Tensor magnitude(const Tensor& x);

}  // namespace onnxwhy
