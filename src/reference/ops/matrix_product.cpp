#include <cmath>

#include "reference/machinery/broadcast.h"
#include "reference/nn/checks.h"
#include "reference/nn/matmul.h"

namespace onnxwhy {
namespace {

Kernel mat_mul(const Node&) {
  return [](const Inputs& in) -> Values { return {matmul(in[0], in[1])}; };
}

Kernel general_product(const Node& node) {
  const MatmulOptions options{node.flag("transA"), node.flag("transB"), node.real("alpha", 1.0F)};
  const double beta = node.real("beta", 1.0F);
  return [=](const Inputs& in) -> Values {
    return {gemm(in[0], in[1], optional_input(in, 2), options, beta)};
  };
}

/// Where alpha and beta differ in sign, the two terms cancel even on absolute values.
Tensor cancelled_addend(const Node& node, const Inputs& in, const Tensor& y) {
  const double beta = node.real("beta", 1.0F);
  if (!in.has(2) || node.real("alpha", 1.0F) * beta >= 0) return Tensor::filled(DType::f64, {}, 0);
  const Buffer<double> scale(y.size());
  broadcast_to(in[2], y.shape()).read_reals(0, scale);
  for (double& value : scale) value = 2 * std::abs(beta * value);
  return {DType::f64, y.shape(), scale};
}

}  // namespace

std::vector<Operator> matrix_product_operators() {
  return {
      {"MatMul", mat_mul, Rounding::sum},
      {"Gemm", general_product, Rounding::sum, {}, cancelled_addend},
  };
}

}  // namespace onnxwhy
