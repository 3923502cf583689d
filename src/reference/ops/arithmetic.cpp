// Arithmetic on several tensors that broadcast.

#include <cmath>

#include "reference/machinery/elementwise.h"

namespace onnxwhy {
namespace {

void require_divisor(bool nonzero) {
  if (!nonzero) fail<Unsupported>("an integer division by zero has no specified result");
}

/// Integers divide toward zero.
constexpr auto kQuotient = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) require_divisor(b != 0);
  if constexpr (std::is_same_v<T, int64_t>) {
    if (b == -1) return kMinus(T{}, a);  // the lowest value over -1 would trap
  }
  return a / b;
};

/// With the sign of the dividend.
constexpr auto kRemainder = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return kMinus(a, kTimes(kQuotient(a, b), b));
  } else {
    return std::fmod(a, b);
  }
};

/// With the sign of the divisor.
constexpr auto kModulus = []<class T>(T a, T b) {
  const T rest = kRemainder(a, b);
  return rest != T{} && (rest < T{}) != (b < T{}) ? rest + b : rest;
};

template <const auto& kRule>
Tensor combined(const Tensor& a, const Tensor& b) {
  return combine(a, b, kRule);
}

template <const auto& kRule>
Kernel pairwise(const Node& node) {
  return binary(node, combined<kRule>);
}

Kernel mod(const Node& node) {
  return node.flag("fmod") ? pairwise<kRemainder>(node) : pairwise<kModulus>(node);
}

int64_t wrapping_power(int64_t base, int64_t exponent) {
  int64_t power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = kTimes(power, base);
    base = kTimes(base, base);
  }
  return power;
}

int64_t signed_power(int64_t base, int64_t exponent) {
  if (exponent >= 0) return wrapping_power(base, exponent);
  require_divisor(base != 0);
  return base == 1 || base == -1 ? wrapping_power(base, exponent) : 0;
}

Tensor real_power(const Tensor& base, const Tensor& exponent) {
  if (exponent.size() == 1 && exponent.rank() <= base.rank()) {
    // Variances and Gelu's approximation are written with these.
    if (exponent.real() == 2) return map_reals(base, [](double x) { return x * x; });
    if (exponent.real() == 3) return map_reals(base, [](double x) { return x * x * x; });
  }
  return broadcast_reals(
      base, exponent, [](double x, double y) { return std::pow(x, y); }, kTranscendental);
}

/// The exponent may have another type than the base, whose type the result has.
Tensor power(const Tensor& base, const Tensor& exponent) {
  if (is_float(base.type())) return real_power(base, exponent);
  if (!is_float(exponent.type())) {
    const bool negatives = is_signed(exponent.type());
    return broadcast_integers(base.type(), base, exponent,
                              negatives ? signed_power : wrapping_power);
  }
  const auto exponents = exponent.reals();
  const auto whole = [](double e) { return static_cast<double>(truncate_to(DType::i64, e)) == e; };
  if (std::all_of(exponents.begin(), exponents.end(), whole)) {
    return power(base, convert(exponent, DType::i64));
  }
  return convert(real_power(convert(base, DType::f64), exponent), base.type());
}

Kernel raise(const Node& node) { return binary(node, power); }

template <const auto& kRule>
Tensor fold_inputs(const Inputs& in) {
  Tensor y = in[0];
  for (size_t i = 1; i < in.size(); ++i) y = combined<kRule>(y, in[i]);
  return y;
}

template <const auto& kRule>
Kernel variadic(const Node& /*node*/) {
  return [](const Inputs& in) -> Values { return {fold_inputs<kRule>(in)}; };
}

Kernel mean(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    const auto count = static_cast<double>(in.size());
    return {map_reals(fold_inputs<kPlus>(in), [count](double sum) { return sum / count; })};
  };
}

}  // namespace

std::vector<Operator> arithmetic_operators() {
  using enum Rounding;
  return {
      {"Add", pairwise<kPlus>, single},   {"Div", pairwise<kQuotient>, single},
      {"Max", variadic<kLarger>, exact},  {"Mean", mean, sum},
      {"Min", variadic<kSmaller>, exact}, {"Mod", mod, discrete},
      {"Mul", pairwise<kTimes>, single},  {"Pow", raise, composite},
      {"Sub", pairwise<kMinus>, single},  {"Sum", variadic<kPlus>, sum},
  };
}

}  // namespace onnxwhy
