#pragma once

#include "reference/kernel.h"
#include "reference/nn/attention.h"

namespace onnxwhy {

/// The options of Attention, QAttention and MultiHeadAttention for scores of shape
/// [batch, heads, queries, keys], of which `past` keys are cached. `mask` and `bias` may be
/// undefined.
AttentionOptions masked_attention(const Node& node, const Shape& scores, int64_t past,
                                  const Tensor& mask, const Tensor& bias);

/// Each may be undefined.
struct SelfAttentionInputs {
  Tensor mask;
  Tensor past;
  Tensor bias;
};

/// What Attention and QAttention do once queries, keys and values lie side by side in `projected`.
Values self_attention(const Node& node, const Tensor& projected, const SelfAttentionInputs& inputs);

}  // namespace onnxwhy
