#include <cmath>

#include "reference/contrib/contrib.h"
#include "reference/machinery/axes.h"
#include "reference/machinery/strided.h"
#include "reference/nn/normalize.h"
#include "reference/nn/pooling.h"
#include "reference/quant/integer_layer.h"

namespace onnxwhy {
namespace {

/// The scale at input `index` and the zero point after it.
Quantization quantization_at(const Inputs& inputs, size_t index) {
  if (inputs[index].size() != 1) fail("expected one scale, but found {}", describe(inputs[index]));
  return {inputs[index], optional_input(inputs, index + 1)};
}

/// The numbers that the codes at input `index`, with their scale and zero point, stand for.
Tensor reals_at(const Inputs& inputs, size_t index) {
  check_byte_codes(inputs[index], optional_input(inputs, index + 2));
  return dequantize(inputs[index], quantization_at(inputs, index + 1), DType::f32);
}

/// `f` between a dequantization and a quantization.
Kernel unary(std::function<Tensor(const Tensor&)> f) {
  return [f = std::move(f)](const Inputs& inputs) -> Values {
    return {quantize(f(reals_at(inputs, 0)), quantization_at(inputs, 3), inputs[0].type())};
  };
}

Kernel binary(std::string_view op_type) {
  return [op_type](const Inputs& inputs) -> Values {
    const Tensor y = compute(op_type, {reals_at(inputs, 0), reals_at(inputs, 3)});
    return {quantize(y, quantization_at(inputs, 6), inputs[0].type())};
  };
}

Kernel qlinear_add(const Node& /*node*/) { return binary("Add"); }
Kernel qlinear_mul(const Node& /*node*/) { return binary("Mul"); }

Kernel qlinear_sigmoid(const Node& /*node*/) {
  return unary([](const Tensor& x) { return compute("Sigmoid", {x}); });
}

Kernel qlinear_leaky_relu(const Node& node) {
  return unary([&node](const Tensor& x) { return compute("LeakyRelu", {x}, node.attributes); });
}

Kernel qlinear_softmax(const Node& node) {
  const bool one_axis = node.integer("opset") >= 13;
  return unary([one_axis, given = node.integer("axis", -1)](const Tensor& x) {
    const int64_t axis = normalize_axis(given, x.rank());
    return map_lines(x, axis, one_axis ? axis + 1 : x.rank(), softmax_row);
  });
}

Kernel pooling(const Node& node, const std::function<Tensor(const Tensor&)>& pool) {
  if (!node.flag("channels_last")) return unary(pool);
  return unary([pool](const Tensor& x) {
    if (x.rank() < 3) fail("expected three axes or more, but found {}", describe(x));
    std::vector<int64_t> first = all_axes(x.rank());
    std::vector<int64_t> last = first;
    std::rotate(first.begin() + 1, first.end() - 1, first.end());
    std::rotate(last.begin() + 1, last.begin() + 2, last.end());
    return transpose(pool(transpose(x, first)), last);
  });
}

Kernel qlinear_average_pool(const Node& node) {
  return pooling(node, [window = WindowAttributes(node),
                        padding = node.flag("count_include_pad")](const Tensor& x) {
    return average_pool(x, window.over(spatial_shape(x)), padding);
  });
}

Kernel qlinear_global_average_pool(const Node& node) { return pooling(node, global_average_pool); }

Kernel qlinear_concat(const Node& node) {
  return [axis = node.integer("axis")](const Inputs& inputs) -> Values {
    std::vector<Tensor> parts{reals_at(inputs, 2)};
    for (size_t index = 5; index < inputs.size(); index += 3)
      parts.push_back(reals_at(inputs, index));
    return {quantize(concatenate(parts, normalize_axis(axis, parts[0].rank())),
                     quantization_at(inputs, 0), inputs[2].type())};
  };
}

Kernel qlinear_where(const Node& /*node*/) {
  return [](const Inputs& inputs) -> Values {
    const Tensor y = compute("Where", {inputs[0], reals_at(inputs, 1), reals_at(inputs, 4)});
    return {quantize(y, quantization_at(inputs, 7), inputs[1].type())};
  };
}

/// What the output moves by, in roundings, if each input near a tie gets the other code.
Tensor scale_of_ties(const Node& /*node*/, const Inputs& inputs, const Tensor& /*y*/) {
  // The scale and the quotient each round a few times, and a quotient is at most 255.
  const double near = 4 * 255 * unit_roundoff(DType::f32);
  const double step = quantize_dynamically(inputs[0]).scale.real();
  const Buffer<double> moves(inputs[0].size());
  inputs[0].read_reals(0, moves);
  for (double& value : moves) {
    const bool tied = std::abs(value / step - std::floor(value / step) - 0.5) < near;
    value = tied ? step / unit_roundoff(DType::f32) : 0;
  }
  Tensor weights = dequantize(inputs[1], {}, DType::f32);
  if (inputs.has(3)) weights = compute("Sub", {weights, dequantize(inputs[3], {}, DType::f32)});
  return matmul(Tensor(DType::f32, inputs[0].shape(), moves),
                compute("Abs", {compute("Mul", {weights, inputs[2]})}));
}

}  // namespace

std::vector<Operator> contrib_qlinear_operators() {
  return {
      {"QLinearAdd", qlinear_add, Rounding::requantized, kMicrosoft},
      {"QLinearMul", qlinear_mul, Rounding::requantized, kMicrosoft},
      {"QLinearSigmoid", qlinear_sigmoid, Rounding::requantized, kMicrosoft},
      {"QLinearLeakyRelu", qlinear_leaky_relu, Rounding::requantized, kMicrosoft},
      {"QLinearSoftmax", qlinear_softmax, Rounding::requantized, kMicrosoft},
      {"QLinearAveragePool", qlinear_average_pool, Rounding::requantized, kMicrosoft},
      {"QLinearGlobalAveragePool", qlinear_global_average_pool, Rounding::requantized, kMicrosoft},
      {"QLinearConcat", qlinear_concat, Rounding::requantized, kMicrosoft},
      {"QLinearWhere", qlinear_where, Rounding::requantized, kMicrosoft},
      {"QGemm", integer_layer_kernel, Rounding::requantized, kMicrosoft},
      {"MatMulIntegerToFloat", integer_layer_kernel, Rounding::composite, kMicrosoft},
      {"DynamicQuantizeMatMul", integer_layer_kernel, Rounding::composite, kMicrosoft,
       scale_of_ties},
  };
}

}  // namespace onnxwhy
