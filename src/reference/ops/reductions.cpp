#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/machinery/elementwise.h"
#include "reference/machinery/reduce.h"
#include "reference/machinery/vector_math.h"

namespace onnxwhy {
namespace {

using Axes = std::vector<int64_t>;

template <Fold kFold>
Tensor folded(const Tensor& x, const Axes& axes) {
  return reduce(x, axes, kFold);
}

Tensor total(const Tensor& x, const Axes& axes) { return reduce(x, axes, Fold::sum); }

/// The mean of integers is truncated. Their sum may pass the range of int64, so it is never formed.
Tensor integer_mean(const Tensor& x, const Axes& axes, int64_t count) {
  const Tensor divisor = Tensor::of_integers(DType::i64, {}, {count});
  const DType wide = x.type() == DType::u64 ? DType::u64 : DType::i64;
  const auto summed = [&](auto rule) {
    return total(broadcast_integers(wide, x, divisor, integer_rule(rule, wide)), axes);
  };
  const Tensor wholes = summed(std::divides<>());
  const auto quotients = wholes.integers();
  const auto rests = summed(std::modulus<>()).integers();
  const Buffer<int64_t> y(wholes.size());
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = kPlus(quotients[i], rests[i] / count);
    const int64_t rest = rests[i] % count;
    if (wide == DType::i64 && y[i] > 0 && rest < 0) --y[i];
    if (wide == DType::i64 && y[i] < 0 && rest > 0) ++y[i];
  }
  return from_integers(x.type(), wholes.shape(), y);
}

Tensor mean(const Tensor& x, const Axes& axes) {
  int64_t count = 1;
  for (const int64_t axis : axes) count = multiply_sizes(count, x.dim(axis));
  if (!is_float(x.type())) return count == 0 ? total(x, axes) : integer_mean(x, axes, count);
  return map_reals(total(x, axes),
                   [n = static_cast<double>(count)](double sum) { return sum / n; });
}

Tensor l1(const Tensor& x, const Axes& axes) { return total(magnitude(x), axes); }

Tensor sum_square(const Tensor& x, const Axes& axes) { return total(combine(x, x, kTimes), axes); }

Tensor l2(const Tensor& x, const Axes& axes) {
  return map_reals(sum_square(x, axes), [](double sum) { return std::sqrt(sum); });
}

Tensor log_sum(const Tensor& x, const Axes& axes) {
  return map_spans(total(x, axes), vector_math::log);
}

Tensor log_sum_exp(const Tensor& x, const Axes& axes) {
  const Tensor shift = map_reals(reduce(x, axes, Fold::max),
                                 [](double max) { return std::isfinite(max) ? max : 0; });
  const Tensor powers = map_spans(combine(x, shift, kMinus), vector_math::exp);
  return combine(log_sum(powers, axes), shift, kPlus);
}

/// For reductions whose result is no whole number: integers get it truncated.
template <Tensor (*kReduce)(const Tensor&, const Axes&)>
Tensor in_reals(const Tensor& x, const Axes& axes) {
  return is_float(x.type()) ? kReduce(x, axes)
                            : convert(kReduce(convert(x, DType::f64), axes), x.type());
}

Kernel reduction_of(const Node& node, Tensor (*reduce_over)(const Tensor&, const Axes&)) {
  const IntegerList listed(node, "axes", 1, node.is("ReduceSum") ? 13 : 18);
  const bool keep_dims = node.flag("keepdims", true);
  const bool none_means_all = !node.flag("noop_with_empty_axes");
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    Axes axes = listed.find(in).value_or(Axes{});
    if (axes.empty() && none_means_all) axes = all_axes(x.rank());
    for (int64_t& axis : axes) axis = normalize_axis(axis, x.rank());
    // Nothing forbids naming an axis twice. From the last one down, they can be dropped in turn.
    std::sort(axes.begin(), axes.end(), std::greater<>());
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());

    const Tensor y = reduce_over(x, axes);
    if (keep_dims) return {y};
    Shape shape = y.shape();
    for (const int64_t axis : axes) shape.erase(shape.begin() + axis);
    return {y.reshaped(shape)};
  };
}

template <Tensor (*kReduce)(const Tensor&, const Axes&)>
Kernel reduction(const Node& node) {
  return reduction_of(node, kReduce);
}

template <Fold kFold>
Kernel cumulative(const Node& node) {
  const bool exclusive = node.flag("exclusive");
  const bool reverse = node.flag("reverse");
  return [=](const Inputs& in) -> Values {
    return {accumulate(in[0], in[1].integer(), kFold, exclusive, reverse)};
  };
}

}  // namespace

std::vector<Operator> reductions_operators() {
  using enum Rounding;
  return {
      {"CumProd", cumulative<Fold::product>, composite},
      {"CumSum", cumulative<Fold::sum>, sum},
      {"ReduceL1", reduction<l1>, composite},
      {"ReduceL2", reduction<in_reals<l2>>, composite},
      {"ReduceLogSum", reduction<in_reals<log_sum>>, composite},
      {"ReduceLogSumExp", reduction<in_reals<log_sum_exp>>, composite},
      {"ReduceMax", reduction<folded<Fold::max>>, exact},
      {"ReduceMean", reduction<mean>, sum},
      {"ReduceMin", reduction<folded<Fold::min>>, exact},
      {"ReduceProd", reduction<folded<Fold::product>>, composite},
      {"ReduceSum", reduction<total>, sum},
      {"ReduceSumSquare", reduction<sum_square>, composite},
  };
}

}  // namespace onnxwhy
