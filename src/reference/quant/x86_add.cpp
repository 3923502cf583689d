#include "reference/quant/x86_add.h"

#include "reference/machinery/broadcast.h"
#include "reference/nn/checks.h"
#include "reference/quant/linear.h"

namespace onnxwhy {
namespace {

/// A fused multiply-add in float32. The product of a code and a float is exact in a double.
float multiply_add(double code, float factor, float addend) {
  return static_cast<float>(code * factor + addend);
}

}  // namespace

Values x86_qlinear_add(const Inputs& inputs) {
  const auto at = [&](size_t index) {
    return inputs.has(index) ? static_cast<float>(inputs[index].real()) : 0;
  };
  check_byte_codes(inputs[0], optional_input(inputs, 2));
  check_byte_codes(inputs[3], optional_input(inputs, 5));
  const float a_ratio = at(1) / at(6);
  const float b_ratio = at(4) / at(6);
  const float offset = at(7) - multiply_add(at(2), a_ratio, multiply_add(at(5), b_ratio, 0));
  const Tensor sums =
      broadcast_reals(dequantize(inputs[0], {}, DType::f32), inputs[3], [=](double a, double b) {
        return multiply_add(a, a_ratio, multiply_add(b, b_ratio, offset));
      });
  return {quantize(sums, {}, inputs[0].type())};
}

}  // namespace onnxwhy
