#pragma once

#include <span>
#include <string_view>

#include "reference/kernel.h"
#include "reference/nn/matmul.h"
#include "reference/quant/linear.h"

namespace onnxwhy {

/// The operands of an 8-bit MatMul or Conv. Scales and zero points may be undefined.
struct IntegerProduct {
  Quantized a;
  Quantized b;
  MatmulOptions options;
};

/// An operator that sums products of 8-bit codes and then turns the sums into its results. The
/// steps are apart so that a prediction can put a processor's sums in place of the exact ones.
struct IntegerLayer {
  /// Input indices.
  struct Slots {
    size_t codes;
    size_t scale;
    size_t zero;
  };
  static constexpr size_t kNone = SIZE_MAX;
  enum class Form : uint8_t {
    matmul,
    dynamic_matmul,  ///< `a` is floating, and is quantized first
    conv,
  };

  std::string_view name;
  std::string_view domain;
  Form form;
  Slots a;
  Slots b;
  Slots y;  ///< only `scale` and `zero`
  Values (*finish)(const IntegerLayer&, const Node&, const Inputs&, const IntegerProduct&,
                   const Tensor& sums);

  IntegerProduct product(const Node& node, const Inputs& inputs) const;
  /// The sums of (a - zero)(b - zero), as float64, in which they are exact.
  Tensor exact_sums(const Node& node, const IntegerProduct& product) const;
};

/// Null if the node is none.
const IntegerLayer* find_integer_layer(const Node& node);

/// The kernel of a node for which `find_integer_layer` finds one.
Kernel integer_layer_kernel(const Node& node);

MatmulOptions transpositions_of(const Node& node);

}  // namespace onnxwhy
