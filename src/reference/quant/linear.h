#pragma once

#include "tensor/tensor.h"

namespace onnxwhy {

/// How codes stand for numbers: (code - zero) * scale. One scale serves the whole tensor, a vector
/// serves the slices along `axis`, and with a `block_size` each serves that many along `axis`.
struct Quantization {
  Tensor scale;  ///< undefined for 1
  Tensor zero;   ///< undefined for 0
  int64_t axis = 1;
  int64_t block_size = 0;
};

struct QuantizeOptions {
  bool saturate = true;  ///< matters to floating codes only
  /// The type of the quotient. Runtimes divide in float32, for 16-bit inputs too.
  DType precision = DType::f32;
};

/// Codes of `type`, ties to even. NaN gets the lowest integer code.
Tensor quantize(const Tensor& x, const Quantization& quantization, DType type,
                const QuantizeOptions& options = {});
Tensor dequantize(const Tensor& codes, const Quantization& quantization, DType type);

struct Quantized {
  Tensor codes;
  Tensor scale;
  Tensor zero;
};

/// DynamicQuantizeLinear. Its scale is rounded to float32, because the codes are made with that.
Quantized quantize_dynamically(const Tensor& x);

/// Throws unless `codes` is int8 or uint8 and `zero`, if defined, is of the same type.
void check_byte_codes(const Tensor& codes, const Tensor& zero);

}  // namespace onnxwhy
