// The specification fixes the distributions only. These draws depend on the node's seed, or else
// on its name, so that every run of the reference gives the same ones.

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "reference/machinery/broadcast.h"
#include "reference/machinery/elementwise.h"

namespace onnxwhy {
namespace {

/// The standard fixes the output of its engines but not of its distributions.
class Draws {
 public:
  explicit Draws(uint64_t seed) : engine_(seed) {}

  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937_64 engine_;
};

uint64_t seed_of(const Node& node) {
  if (!node.has("seed")) return std::hash<std::string>()(node.label());
  return node.is("Dropout") ? node.integer("seed") : std::bit_cast<uint64_t>(node.real("seed"));
}

std::optional<DType> type_attribute(const Node& node) {
  if (!node.has("dtype")) return std::nullopt;
  return dtype_from_code(node.integer("dtype"));
}

/// The shape and the default type are those of the input, in the operators that have one.
Kernel sampled(const Node& node, std::function<double(Draws&)> draw) {
  const bool like = node.op_type.ends_with("Like");
  return [like, draw = std::move(draw), seed = seed_of(node), type = type_attribute(node),
          listed = node.integers("shape")](const Inputs& in) -> Values {
    const Shape& shape = like ? in[0].shape() : listed;
    Draws draws(seed);
    const Buffer<double> y(count_of(shape));
    for (double& value : y) value = draw(draws);
    return {from_reals(type.value_or(like ? in[0].type() : DType::f32), shape, y)};
  };
}

Kernel random_uniform(const Node& node) {
  const double low = node.real("low", 0.0F);
  const double high = node.real("high", 1.0F);
  return sampled(node, [=](Draws& draws) { return low + (high - low) * draws.uniform(); });
}

Kernel random_normal(const Node& node) {
  const double mean = node.real("mean", 0.0F);
  const double scale = node.real("scale", 1.0F);
  return sampled(node, [=](Draws& draws) { return mean + scale * draws.normal(); });
}

/// 1 with each of the probabilities, else 0.
Tensor toss(const Tensor& probabilities, DType type, uint64_t seed) {
  Draws draws(seed);
  const Buffer<double> y(probabilities.size());
  probabilities.read_reals(0, y);
  for (double& value : y) value = draws.uniform() < value ? 1 : 0;
  return from_reals(type, probabilities.shape(), y);
}

Kernel bernoulli(const Node& node) {
  return unary([seed = seed_of(node), type = type_attribute(node)](const Tensor& p) {
    return toss(p, type.value_or(p.type()), seed);
  });
}

Kernel multinomial(const Node& node) {
  const int64_t samples = node.integer("sample_size", 1);
  const DType type = type_attribute(node).value_or(DType::i32);
  return unary([samples, type, seed = seed_of(node)](const Tensor& x) {
    if (x.rank() != 2 || x.dim(1) == 0)
      fail("the input must be [batch, classes], not {}", describe(x));
    const Shape shape{x.dim(0), samples};
    const int64_t classes = x.dim(1);
    const Buffer<int64_t> y(count_of(shape));
    const Buffer<double> bounds(classes);
    Draws draws(seed);
    for (int64_t row = 0; row < x.dim(0); ++row) {
      x.read_reals(row * classes, bounds);
      const double largest = *std::max_element(bounds.begin(), bounds.end());
      for (double& logit : bounds) logit = std::exp(logit - largest);
      std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
      for (int64_t& choice : y.subspan(row * samples, samples)) {
        const double draw = draws.uniform() * bounds.back();
        choice = std::upper_bound(bounds.begin(), bounds.end() - 1, draw) - bounds.begin();
      }
    }
    return from_integers(type, shape, y);
  });
}

/// Before opset 12 nothing in the graph can switch training on.
Kernel dropout(const Node& node) {
  const bool boolean_mask = node.opset >= 10;
  const bool with_mask = node.outputs.size() > 1;
  return [=, seed = seed_of(node)](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    const double ratio = in.has(1) ? in[1].real() : 0.5;
    if (!in.has(2) || in[2].integer() == 0 || ratio == 0) {
      if (!with_mask) return {x};
      return {x, Tensor::filled(boolean_mask ? DType::boolean : x.type(), x.shape(), 1)};
    }
    if (!(ratio > 0 && ratio < 1)) fail("`ratio` must be in [0, 1), not {}", ratio);
    const Tensor mask =
        toss(Tensor::filled(DType::f64, x.shape(), 1 - ratio), DType::boolean, seed);
    return {
        broadcast_reals(x, mask, [ratio](double v, double kept) { return v * kept / (1 - ratio); }),
        mask};
  };
}

}  // namespace

std::vector<Operator> random_operators() {
  return {
      {"Bernoulli", bernoulli, Rounding::random},
      {"Dropout", dropout, Rounding::exact},
      {"Multinomial", multinomial, Rounding::random},
      {"RandomNormal", random_normal, Rounding::random},
      {"RandomNormalLike", random_normal, Rounding::random},
      {"RandomUniform", random_uniform, Rounding::random},
      {"RandomUniformLike", random_uniform, Rounding::random},
  };
}

}  // namespace onnxwhy
