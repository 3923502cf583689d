#pragma once

#include "tensor/tensor.h"

namespace onnxwhy {

struct MatmulOptions {
  bool transpose_a = false;  ///< the last two axes; a vector stays as it is
  bool transpose_b = false;
  double alpha = 1;
};

/// NumPy's matmul, with the type of `a`. If that is an integer, the sums are exact and wrap to it,
/// so retype 8-bit operands to int32 first.
Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options = {});

/// alpha a b + beta c for matrices. `c` is broadcast, and may be undefined.
Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c, const MatmulOptions& options = {},
            double beta = 1);

}  // namespace onnxwhy
