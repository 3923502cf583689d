// Comparisons, logic, bit operations and selection.

#include <functional>

#include "reference/machinery/elementwise.h"
#include "reference/machinery/strided.h"

namespace onnxwhy {
namespace {

template <class Relation>
Tensor compare(const Tensor& a, const Tensor& b) {
  require_same_type(a, b);
  if (!is_float(a.type())) {
    return broadcast_integers(DType::boolean, a, b, integer_rule(Relation{}, a.type()));
  }
  const Shape shape = broadcast_shape(a.shape(), b.shape());
  return {DType::boolean, shape,
          broadcast_map<int64_t, double, double>(shape, a.reals(), a.shape(), b.reals(), b.shape(),
                                                 1, Relation{})};
}

template <class Relation>
Kernel comparison(const Node& node) {
  return binary(node, compare<Relation>);
}

Kernel equal(const Node& node) {
  return binary(node, [](const Tensor& a, const Tensor& b) -> Tensor {
    if (a.type() != DType::string) return compare<std::equal_to<>>(a, b);
    const Shape shape = broadcast_shape(a.shape(), b.shape());
    return {DType::boolean, shape,
            broadcast_map<int64_t>(shape, a.strings(), a.shape(), b.strings(), b.shape(), 1,
                                   std::equal_to<>())};
  });
}

/// On bools, which are 0 or 1, these are the logical operators too.
template <class Rule>
Kernel bitwise(const Node& node) {
  return binary(node, [](const Tensor& a, const Tensor& b) {
    require_same_type(a, b);
    return broadcast_integers(a.type(), a, b, integer_rule(Rule{}, DType::u64));
  });
}

Kernel bit_shift(const Node& node) {
  using Left = decltype([](uint64_t x, uint64_t by) { return by < 64 ? x << by : 0; });
  using Right = decltype([](uint64_t x, uint64_t by) { return by < 64 ? x >> by : 0; });
  const std::string direction = node.text("direction");
  if (direction == "LEFT") return bitwise<Left>(node);
  if (direction == "RIGHT") return bitwise<Right>(node);
  fail("`direction` must be LEFT or RIGHT, not `{}`", direction);
}

Kernel bitwise_not(const Node& /*node*/) {
  return unary([](const Tensor& x) { return map_integers(x, [](int64_t v) { return ~v; }); });
}

Kernel logical_not(const Node& /*node*/) {
  return unary([](const Tensor& x) { return map_integers(x, [](int64_t v) { return v ^ 1; }); });
}

Tensor choose(const Tensor& condition, const Tensor& if_true, const Tensor& if_false) {
  const Shape shape =
      broadcast_shape(condition.shape(), broadcast_shape(if_true.shape(), if_false.shape()));
  const std::vector<Tensor> sources = stored_alike({if_false, if_true});
  const auto conditions = condition.integers();
  Assembly y(sources[0], shape);
  const Layout layout{
      shape,
      {broadcast_strides(if_false.shape(), shape), broadcast_strides(if_true.shape(), shape),
       broadcast_strides(condition.shape(), shape)}};
  for_each_run(layout, 2, [&](const Run& run) {
    const auto side_at = [&](int64_t i) -> size_t {
      return conditions[run.offset[2] + i * run.step[2]] != 0 ? 1 : 0;
    };
    // Masks come in stretches, and each is copied at once.
    for (int64_t begin = 0, end = 0; begin < run.length; begin = end) {
      const size_t side = side_at(begin);
      while (end < run.length && side_at(end) == side) ++end;
      y.copy(run.first + begin, sources[side], run.offset[side] + begin * run.step[side],
             end - begin, run.step[side]);
    }
  });
  return y.finish();
}

Kernel where(const Node& /*node*/) {
  return [](const Inputs& in) -> Values { return {choose(in[0], in[1], in[2])}; };
}

}  // namespace

std::vector<Operator> logic_operators() {
  using enum Rounding;
  return {
      {"And", bitwise<std::bit_and<>>, exact},
      {"BitShift", bit_shift, exact},
      {"BitwiseAnd", bitwise<std::bit_and<>>, exact},
      {"BitwiseNot", bitwise_not, exact},
      {"BitwiseOr", bitwise<std::bit_or<>>, exact},
      {"BitwiseXor", bitwise<std::bit_xor<>>, exact},
      {"Equal", equal, discrete},
      {"Greater", comparison<std::greater<>>, discrete},
      {"GreaterOrEqual", comparison<std::greater_equal<>>, discrete},
      {"Less", comparison<std::less<>>, discrete},
      {"LessOrEqual", comparison<std::less_equal<>>, discrete},
      {"Not", logical_not, exact},
      {"Or", bitwise<std::bit_or<>>, exact},
      {"Where", where, exact},
      {"Xor", bitwise<std::bit_xor<>>, exact},
  };
}

}  // namespace onnxwhy
