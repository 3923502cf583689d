#include <cmath>
#include <limits>
#include <numbers>

#include "reference/machinery/elementwise.h"
#include "reference/machinery/vector_math.h"

namespace onnxwhy {
namespace {

constexpr float kSeluAlpha = 1.67326319217681884765625F;
constexpr float kSeluGamma = 1.05070102214813232421875F;

/// `x * gate(x)`
template <class Gate>
Kernel gated(Gate gate) {
  return spanwise([gate](std::span<const double> x, std::span<double> y) {
    gate(x, y);
    for (size_t i = 0; i < x.size(); ++i) y[i] *= x[i];
  });
}

/// `x * sigmoid(f(x))`
template <class F>
Kernel sigmoid_gated(F f) {
  return gated([f](std::span<const double> x, std::span<double> y) {
    std::transform(x.begin(), x.end(), y.begin(), f);
    vector_math::sigmoid(y, y);
  });
}

/// A NaN is passed on.
double clamp_to_unit(double x) {
  const double positive = x < 0 ? 0 : x;
  return positive > 1 ? 1 : positive;
}

Kernel relu(const Node& /*node*/) {
  return unary([](const Tensor& x) {
    if (is_float(x.type())) return map_reals(x, [](double v) { return v < 0 ? 0 : v; });
    return map_integers(x, [](int64_t v) { return std::max<int64_t>(v, 0); });
  });
}

constexpr auto kLeaky = []<class T>(T x, T slope) { return kTimes(x, x < T{} ? slope : T{1}); };

Kernel leaky_relu(const Node& node) {
  const double alpha = node.real("alpha", 0.01F);
  return elementwise([alpha](double x) { return kLeaky(x, alpha); });
}

Kernel parametric_relu(const Node& node) {
  const bool per_channel = node.opset < 7;
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    Shape shape = in[1].shape();
    if (per_channel && shape.size() == 1 && x.rank() > 2) shape.resize(x.rank() - 1, 1);
    return {combine(x, in[1].reshaped(shape), kLeaky)};
  };
}

Kernel thresholded_relu(const Node& node) {
  const double alpha = node.real("alpha", 1.0F);
  return elementwise([alpha](double x) { return x > alpha ? x : 0; });
}

Kernel shrink(const Node& node) {
  const double lambda = node.real("lambd", 0.5F);
  const double bias = node.real("bias", 0.0F);
  const auto kept = [=](double x) { return std::abs(x) > lambda; };
  const auto shift = [=](double x) { return x < -lambda ? bias : -bias; };
  return unary([=](const Tensor& x) {
    if (!is_integer(x.type()) || bias != std::trunc(bias)) {
      return map_reals(x, [=](double v) { return kept(v) ? v + shift(v) : 0; });
    }
    // An integer need not fit into a double, so only what is done to it is found in doubles.
    return combine(combine(x, map_reals(x, shift), kPlus), map_reals(x, kept), kTimes);
  });
}

/// `outer * (x if x > 0 else alpha * (exp(x / width) - 1))`
Kernel exponential_unit(double alpha, double outer, double width) {
  return spanwise([=](std::span<const double> x, std::span<double> y) {
    std::transform(x.begin(), x.end(), y.begin(), [=](double v) { return v > 0 ? 0 : v / width; });
    vector_math::expm1(y, y);
    std::transform(x.begin(), x.end(), y.begin(), y.begin(),
                   [=](double v, double below) { return outer * (v > 0 ? v : alpha * below); });
  });
}

Kernel elu(const Node& node) { return exponential_unit(node.real("alpha", 1.0F), 1, 1); }

Kernel selu(const Node& node) {
  return exponential_unit(node.real("alpha", kSeluAlpha), node.real("gamma", kSeluGamma), 1);
}

Kernel celu(const Node& node) {
  const double alpha = node.real("alpha", 1.0F);
  return exponential_unit(alpha, 1, alpha);
}

Kernel sigmoid(const Node& /*node*/) { return spanwise(vector_math::sigmoid); }
Kernel softplus(const Node& /*node*/) { return spanwise(vector_math::softplus); }

Kernel softsign(const Node& /*node*/) {
  return elementwise([](double x) { return x / (1 + std::abs(x)); });
}

Kernel hard_sigmoid(const Node& node) {
  const double alpha = node.real("alpha", 0.2F);
  const double beta = node.real("beta", 0.5F);
  return elementwise([=](double x) { return clamp_to_unit(alpha * x + beta); });
}

Kernel hard_swish(const Node& /*node*/) {
  return elementwise([](double x) { return x * clamp_to_unit((x + 3) * (1.0 / 6)); });
}

Kernel swish(const Node& node) {
  const double alpha = node.real("alpha", 1.0F);
  return sigmoid_gated([alpha](double x) { return alpha * x; });
}

Kernel mish(const Node& /*node*/) {
  return gated([](std::span<const double> x, std::span<double> y) {
    vector_math::softplus(x, y);
    vector_math::tanh(y, y);
  });
}

Kernel gelu(const Node& node) {
  const std::string approximate = node.text("approximate", "none");
  if (approximate == "none") return gated(vector_math::normal_cdf);
  if (approximate != "tanh") fail("`approximate` must be none or tanh, not `{}`", approximate);
  // (1 + tanh(t)) / 2 is sigmoid(2 t), which does not cancel.
  constexpr double kSqrtTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return sigmoid_gated([](double x) { return 2 * kSqrtTwoOverPi * (x + 0.044715 * x * x * x); });
}

/// An omitted bound is the end of the type's range. Here it catches only an infinity, since a
/// finite value beyond that range is one that the reference has not rounded yet.
Tensor clip_reals(const Tensor& x, std::optional<double> min, std::optional<double> max) {
  constexpr double kFinite = std::numeric_limits<double>::max();
  const double below = min.value_or(-kFinite);
  const double above = max.value_or(kFinite);
  const double low = min.value_or(lowest_of(x.type()));
  const double high = max.value_or(largest_of(x.type()));
  return map_reals(x, [=](double v) {
    const double raised = v < below ? low : v;
    return raised > above ? high : raised;
  });
}

Kernel clip(const Node& node) {
  if (node.opset < 11) {
    const double min = node.real("min", std::numeric_limits<float>::lowest());
    const double max = node.real("max", std::numeric_limits<float>::max());
    return unary([=](const Tensor& x) { return clip_reals(x, min, max); });
  }
  return [](const Inputs& in) -> Values {
    const auto bound = [&](size_t i) {
      return in.has(i) ? std::optional(in[i].real()) : std::nullopt;
    };
    if (is_float(in[0].type())) return {clip_reals(in[0], bound(1), bound(2))};
    Tensor y = in[0];
    if (in.has(1)) y = combine(y, in[1].reshaped({}), kLarger);
    if (in.has(2)) y = combine(y, in[2].reshaped({}), kSmaller);
    return {y};
  };
}

// Written as the specification has them, these activations add or subtract 1: exp(x) - 1,
// 1 + erf(x), log(1 + exp(x)). That rounds at the size of 1, however small the result is.

Tensor scale_of_one(const Node& /*node*/, const Inputs& /*in*/, const Tensor& /*y*/) {
  return Tensor::filled(DType::f64, {}, 1);
}

Tensor scale_of_input(const Node& /*node*/, const Inputs& in, const Tensor& /*y*/) {
  return magnitude(in[0]);
}

}  // namespace

std::vector<Operator> activations_operators() {
  using enum Rounding;
  return {
      {"Celu", celu, composite, {}, scale_of_one},
      {"Clip", clip, exact},
      {"Elu", elu, composite, {}, scale_of_one},
      {"Gelu", gelu, composite, {}, scale_of_input},
      {"HardSigmoid", hard_sigmoid, composite},
      {"HardSwish", hard_swish, composite},
      {"LeakyRelu", leaky_relu, single},
      {"Mish", mish, composite, {}, scale_of_input},
      {"PRelu", parametric_relu, single},
      {"Relu", relu, exact},
      {"Selu", selu, composite, {}, scale_of_one},
      {"Shrink", shrink, discrete},
      {"Sigmoid", sigmoid, composite, {}, scale_of_one},
      {"Softplus", softplus, composite, {}, scale_of_one},
      {"Softsign", softsign, single},
      {"Swish", swish, composite, {}, scale_of_input},
      {"ThresholdedRelu", thresholded_relu, discrete},
  };
}

}  // namespace onnxwhy
