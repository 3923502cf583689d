// Functions of one number.

#include <cmath>

#include "reference/machinery/elementwise.h"
#include "reference/machinery/vector_math.h"

namespace onnxwhy {
namespace {

template <double (*kFunction)(double)>
Kernel scalar(const Node& /*node*/) {
  return elementwise(kFunction, kTranscendental);
}

template <void (*kFunction)(std::span<const double>, std::span<double>)>
Kernel vectorized(const Node& /*node*/) {
  return spanwise(kFunction);
}

Kernel absolute(const Node& /*node*/) { return unary(magnitude); }

Kernel negate(const Node& /*node*/) {
  return unary([](const Tensor& x) {
    if (is_float(x.type())) return map_reals(x, [](double v) { return -v; });
    return map_integers(x, [](int64_t v) { return kMinus(int64_t{0}, v); });
  });
}

/// An integer keeps its sign as a double, however large it is.
Kernel sign(const Node& /*node*/) {
  return elementwise([](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); });
}

Kernel reciprocal(const Node& /*node*/) {
  return elementwise([](double x) { return 1 / x; });
}

Kernel square_root(const Node& /*node*/) {
  return elementwise([](double x) { return std::sqrt(x); });
}

Kernel is_nan(const Node& /*node*/) {
  return unary(
      [](const Tensor& x) { return test_reals(x, [](double v) { return std::isnan(v); }); });
}

Kernel is_inf(const Node& node) {
  const bool negative = node.flag("detect_negative", true);
  const bool positive = node.flag("detect_positive", true);
  return unary([=](const Tensor& x) {
    return test_reals(x, [=](double v) { return std::isinf(v) && (v < 0 ? negative : positive); });
  });
}

}  // namespace

std::vector<Operator> math_operators() {
  using enum Rounding;
  return {
      {"Abs", absolute, exact},
      {"Acos", scalar<std::acos>, composite},
      {"Acosh", scalar<std::acosh>, composite},
      {"Asin", scalar<std::asin>, composite},
      {"Asinh", scalar<std::asinh>, composite},
      {"Atan", scalar<std::atan>, composite},
      {"Atanh", scalar<std::atanh>, composite},
      {"Ceil", scalar<std::ceil>, discrete},
      {"Cos", scalar<std::cos>, composite},
      {"Cosh", scalar<std::cosh>, composite},
      {"Erf", vectorized<vector_math::erf>, composite},
      {"Exp", vectorized<vector_math::exp>, composite},
      {"Floor", scalar<std::floor>, discrete},
      {"IsInf", is_inf, discrete},
      {"IsNaN", is_nan, discrete},
      {"Log", vectorized<vector_math::log>, composite},
      {"Neg", negate, exact},
      {"Reciprocal", reciprocal, single},
      {"Round", scalar<std::rint>, discrete},
      {"Sign", sign, discrete},
      {"Sin", scalar<std::sin>, composite},
      {"Sinh", scalar<std::sinh>, composite},
      {"Sqrt", square_root, single},
      {"Tan", scalar<std::tan>, composite},
      {"Tanh", vectorized<vector_math::tanh>, composite},
  };
}

}  // namespace onnxwhy
