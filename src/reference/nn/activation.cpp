#include "reference/nn/activation.h"

#include <cmath>

#include "reference/machinery/vector_math.h"
#include "support/error.h"
#include "support/names.h"

namespace onnxwhy {
namespace {

/// A list from which each activation that has such a parameter takes the next value.
class Parameters {
 public:
  explicit Parameters(std::vector<double> values) : values_(std::move(values)) {}

  double next(float fallback) { return used_ < values_.size() ? values_[used_++] : fallback; }

 private:
  std::vector<double> values_;
  size_t used_ = 0;
};

Activation whole(void (*function)(std::span<const double>, std::span<double>)) {
  return [function](std::span<double> values) { function(values, values); };
}

Activation each(double (*function)(double x, double alpha, double beta), double alpha = 0,
                double beta = 0) {
  return [=](std::span<double> values) {
    for (double& value : values) value = function(value, alpha, beta);
  };
}

double relu(double x, double, double) { return x < 0 ? 0 : x; }
double softsign(double x, double, double) { return x / (1 + std::abs(x)); }
double leaky_relu(double x, double alpha, double) { return x < 0 ? alpha * x : x; }
double thresholded_relu(double x, double alpha, double) { return x < alpha ? 0 : x; }
double elu(double x, double alpha, double) { return x < 0 ? alpha * std::expm1(x) : x; }
double affine(double x, double alpha, double beta) { return alpha * x + beta; }
double scaled_tanh(double x, double alpha, double beta) { return alpha * std::tanh(beta * x); }
double hard_sigmoid(double x, double alpha, double beta) {
  return std::clamp(alpha * x + beta, 0.0, 1.0);
}

Activation activation_named(const std::string& given, Parameters& alphas, Parameters& betas) {
  const std::string name = lowercase(given);
  if (name == "sigmoid") return whole(vector_math::sigmoid);
  if (name == "tanh") return whole(vector_math::tanh);
  if (name == "softplus") return whole(vector_math::softplus);
  if (name == "relu") return each(relu);
  if (name == "softsign") return each(softsign);
  if (name == "leakyrelu") return each(leaky_relu, alphas.next(0.01F));
  if (name == "thresholdedrelu") return each(thresholded_relu, alphas.next(1));
  if (name == "elu") return each(elu, alphas.next(1));
  if (name == "affine") return each(affine, alphas.next(1), betas.next(0));
  if (name == "scaledtanh") return each(scaled_tanh, alphas.next(1), betas.next(1));
  if (name == "hardsigmoid") return each(hard_sigmoid, alphas.next(0.2F), betas.next(0.5F));
  fail("\"{}\" is no activation", given);
}

}  // namespace

std::vector<Activation> recurrent_activations(const Node& node,
                                              const std::vector<std::string>& defaults,
                                              int64_t directions) {
  const size_t count = defaults.size() * directions;
  const std::vector<std::string> names = node.texts("activations");
  // RNN's own default lists two, whatever the direction, so a surplus passes.
  if (!names.empty() && names.size() < count) {
    fail("{} activations are needed, but {} are given", count, names.size());
  }
  Parameters alphas(node.reals("activation_alpha"));
  Parameters betas(node.reals("activation_beta"));
  std::vector<Activation> activations;
  activations.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const std::string& name = names.empty() ? defaults[i % defaults.size()] : names[i];
    activations.push_back(activation_named(name, alphas, betas));
  }
  return activations;
}

}  // namespace onnxwhy
