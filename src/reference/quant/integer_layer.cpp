#include "reference/quant/integer_layer.h"

#include <array>

#include "reference/contrib/contrib.h"
#include "reference/contrib/self_attention.h"
#include "reference/machinery/broadcast.h"
#include "reference/nn/convolution.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

using Form = IntegerLayer::Form;
constexpr size_t kNone = IntegerLayer::kNone;

/// A scale or zero point as it broadcasts: a vector runs along the axis that has `trailing` axes
/// after it.
Tensor along(const Tensor& parameter, int64_t trailing) {
  if (!parameter.defined()) return parameter;
  if (parameter.size() == 1) return parameter.reshaped({});
  if (parameter.rank() != 1) return parameter;
  Shape shape(trailing + 1, 1);
  shape[0] = parameter.size();
  return parameter.reshaped(shape);
}

/// `f(x, other)` in float64, in the shape of `x`.
template <class F>
Tensor combine(const Tensor& x, const Tensor& other, F f) {
  return {DType::f64, x.shape(),
          broadcast_map<double, double, double>(x.shape(), x.reals(), x.shape(), other.reals(),
                                                other.shape(), 1, f)};
}

Tensor times(const Tensor& x, const Tensor& factor) {
  return combine(x, factor, std::multiplies<>());
}

Tensor centered(const Quantized& operand, int64_t trailing) {
  const Tensor zero = along(operand.zero, trailing);
  if (zero.defined() && zero.size() != 1) return combine(operand.codes, zero, std::minus<>());
  return dequantize(operand.codes, {.zero = zero}, DType::f64);
}

/// Symmetric weights stay narrow: the product widens them a piece at a time.
Tensor centered_weights(const Quantized& weights, int64_t trailing) {
  const bool symmetric = !weights.zero.defined() || summarize(weights.zero).largest() == 0;
  return symmetric ? weights.codes : centered(weights, trailing);
}

const Tensor& scale_of(const Quantized& operand) {
  if (!operand.scale.defined()) fail("a scale is missing");
  if (!is_float(operand.scale.type())) fail("a scale is {}", describe(operand.scale));
  return operand.scale;
}

/// The axes that follow the one along which the second operand's scales run, in the sums.
int64_t axes_after_channel(const IntegerLayer& layer, const Tensor& sums) {
  return layer.form == Form::conv ? sums.rank() - 2 : 0;
}

/// What one unit of a sum is worth.
Tensor unit_of(const IntegerLayer& layer, const IntegerProduct& product, const Tensor& sums,
               double alpha = 1) {
  return broadcast_reals(along(scale_of(product.a), 1),
                         along(scale_of(product.b), axes_after_channel(layer, sums)),
                         [alpha](double a, double b) { return alpha * a * b; });
}

/// Kernels scale the sums by one float32 factor. Rounding it as they do decides near-ties their
/// way, and moves no code that is not within a rounding of a tie.
Tensor requantize(const IntegerLayer& layer, const Inputs& inputs, const Tensor& sums,
                  const Tensor& unit) {
  const Tensor& zero = inputs[layer.y.zero];
  check_byte_codes(zero, zero);
  const Tensor factor = broadcast_reals(
      unit, along(inputs[layer.y.scale], 1),
      [](double u, double y) { return static_cast<float>(u) / static_cast<float>(y); });
  return quantize(times(sums, factor), {.zero = zero, .axis = -2}, zero.type());
}

Values as_int32(const IntegerLayer& /*layer*/, const Node& /*node*/, const Inputs& /*inputs*/,
                const IntegerProduct& /*product*/, const Tensor& sums) {
  const Buffer<int64_t> values(sums.size());
  const auto reals = sums.reals();
  std::transform(reals.begin(), reals.end(), values.begin(),
                 [](double sum) { return static_cast<int32_t>(static_cast<int64_t>(sum)); });
  return {Tensor(DType::i32, sums.shape(), values)};
}

Values as_codes(const IntegerLayer& layer, const Node& /*node*/, const Inputs& inputs,
                const IntegerProduct& product, const Tensor& sums) {
  constexpr size_t kBias = 8;
  const Tensor bias = along(optional_input(inputs, kBias), axes_after_channel(layer, sums));
  return {requantize(layer, inputs, add_into(sums, bias), unit_of(layer, product, sums))};
}

Values finish_gemm(const IntegerLayer& layer, const Node& node, const Inputs& inputs,
                   const IntegerProduct& product, const Tensor& sums) {
  constexpr size_t kBias = 6;
  if (product.a.codes.rank() != 2 || product.b.codes.rank() != 2) {
    fail("expected matrices, but found {} and {}", describe(product.a.codes),
         describe(product.b.codes));
  }
  const Tensor biased = add_into(sums, optional_input(inputs, kBias));
  const Tensor unit = unit_of(layer, product, sums, node.real("alpha", 1.0F));
  if (inputs.has(layer.y.scale)) return {requantize(layer, inputs, biased, unit)};
  return {times(biased, unit).retyped(DType::f32)};
}

template <size_t kBias>
Values as_reals(const IntegerLayer& layer, const Node& /*node*/, const Inputs& inputs,
                const IntegerProduct& product, const Tensor& sums) {
  const Tensor y =
      add_into(times(sums, unit_of(layer, product, sums)), optional_input(inputs, kBias));
  return {y.retyped(product.b.scale.type())};
}

Values finish_attention(const IntegerLayer& layer, const Node& node, const Inputs& inputs,
                        const IntegerProduct& product, const Tensor& sums) {
  const Tensor projected = as_reals<2>(layer, node, inputs, product, sums)[0].tensor();
  return self_attention(node, projected,
                        {.mask = optional_input(inputs, 5), .past = optional_input(inputs, 8)});
}

constexpr IntegerLayer::Slots kNoSlots{kNone, kNone, kNone};

// clang-format off
constexpr std::array<IntegerLayer, 8> kLayers{{
    {"MatMulInteger", "", Form::matmul, {0, kNone, 2}, {1, kNone, 3}, kNoSlots, as_int32},
    {"ConvInteger", "", Form::conv, {0, kNone, 2}, {1, kNone, 3}, kNoSlots, as_int32},
    {"QLinearMatMul", "", Form::matmul, {0, 1, 2}, {3, 4, 5}, {kNone, 6, 7}, as_codes},
    {"QLinearConv", "", Form::conv, {0, 1, 2}, {3, 4, 5}, {kNone, 6, 7}, as_codes},
    {"QGemm", kMicrosoft, Form::matmul, {0, 1, 2}, {3, 4, 5}, {kNone, 7, 8}, finish_gemm},
    {"QAttention", kMicrosoft, Form::matmul, {0, 3, 6}, {1, 4, 7}, kNoSlots, finish_attention},
    {"MatMulIntegerToFloat", kMicrosoft, Form::matmul, {0, 2, 4}, {1, 3, 5}, kNoSlots, as_reals<6>},
    {"DynamicQuantizeMatMul", kMicrosoft, Form::dynamic_matmul, {0, kNone, kNone}, {1, 2, 3},
     kNoSlots, as_reals<4>},
}};
// clang-format on

}  // namespace

MatmulOptions transpositions_of(const Node& node) {
  return {.transpose_a = node.flag("transA"), .transpose_b = node.flag("transB")};
}

IntegerProduct IntegerLayer::product(const Node& node, const Inputs& inputs) const {
  const auto operand = [&](const Slots& slots) {
    Quantized found{inputs[slots.codes], optional_input(inputs, slots.scale),
                    optional_input(inputs, slots.zero)};
    check_byte_codes(found.codes, found.zero);
    return found;
  };
  return {form == Form::dynamic_matmul ? quantize_dynamically(inputs[a.codes]) : operand(a),
          operand(b), transpositions_of(node)};
}

Tensor IntegerLayer::exact_sums(const Node& node, const IntegerProduct& product) const {
  if (form != Form::conv) {
    return matmul(centered(product.a, product.options.transpose_a ? 0 : 1),
                  centered_weights(product.b, product.options.transpose_b ? 1 : 0),
                  product.options);
  }
  for (const Tensor& parameter : {product.a.scale, product.a.zero}) {
    if (parameter.defined() && parameter.size() != 1) {
      fail("the input must have one scale and zero point, but one is {}", describe(parameter));
    }
  }
  const int64_t after_filter = std::max<int64_t>(product.b.codes.rank() - 1, 0);
  return convolve(centered(product.a, 0), centered_weights(product.b, after_filter), {},
                  WindowAttributes(node), node.integer("group", 1));
}

const IntegerLayer* find_integer_layer(const Node& node) {
  for (const IntegerLayer& layer : kLayers) {
    if (layer.name == node.op_type && layer.domain == node.domain) return &layer;
  }
  return nullptr;
}

Kernel integer_layer_kernel(const Node& node) {
  return [&node, &layer = *find_integer_layer(node)](const Inputs& inputs) {
    const IntegerProduct product = layer.product(node, inputs);
    return layer.finish(layer, node, inputs, product, layer.exact_sums(node, product));
  };
}

}  // namespace onnxwhy
