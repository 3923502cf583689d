#include "reference/contrib/self_attention.h"

#include <limits>

#include "reference/contrib/contrib.h"
#include "reference/machinery/strided.h"

namespace onnxwhy {
namespace {

/// A key padding mask in any of its forms.
class KeyMask {
 public:
  KeyMask(const Tensor& mask, const Shape& scores)
      : batch_(scores[0]), queries_(scores[2]), keys_(scores[3]) {
    if (!mask.defined()) return;
    rank_ = mask.rank();
    values_ = mask.integers();
    if (rank_ == 2) {
      expect_shape("the mask", mask, {batch_, keys_});
    } else if (rank_ == 3) {
      expect_shape("the mask", mask, {batch_, queries_, keys_});
    } else if (rank_ != 1 || (mask.size() != batch_ && mask.size() != 2 * batch_)) {
      fail<Unsupported>("a mask of {} for a batch of {} is not supported", describe(mask), batch_);
    }
  }

  bool hides(const Query& query, int64_t key) const {
    if (rank_ == 0) return false;
    if (rank_ == 2) return values_[query.batch * keys_ + key] <= 0;
    if (rank_ == 3) return values_[(query.batch * queries_ + query.position) * keys_ + key] <= 0;
    const bool has_starts = static_cast<int64_t>(values_.size()) > batch_;
    return key >= values_[query.batch] || (has_starts && key < values_[batch_ + query.batch]);
  }

 private:
  int64_t batch_;
  int64_t queries_;
  int64_t keys_;
  int64_t rank_ = 0;
  Elements<int64_t> values_;
};

}  // namespace

AttentionOptions masked_attention(const Node& node, const Shape& scores, int64_t past,
                                  const Tensor& mask, const Tensor& bias) {
  AttentionOptions options{.bias = bias};
  if (const double scale = node.real("scale", 0.0F); scale != 0) options.scale = scale;
  const bool causal = node.flag("unidirectional") && scores[2] > 1;
  if (!causal && !mask.defined()) return options;

  options.mask = [causal, past, padding = KeyMask(mask, scores),
                  filter = node.real("mask_filter_value", -10000.0F)](const Query& query,
                                                                      std::span<double> row) {
    for (int64_t key = 0; key < std::ssize(row); ++key) {
      if (causal && key > past + query.position) {
        row[key] = -std::numeric_limits<double>::infinity();
      } else if (padding.hides(query, key)) {
        row[key] += filter;
      }
    }
  };
  return options;
}

Values self_attention(const Node& node, const Tensor& projected,
                      const SelfAttentionInputs& inputs) {
  for (const char* attribute : {"do_rotary", "past_present_share_buffer"}) {
    if (node.flag(attribute)) fail<Unsupported>("{} is not supported", attribute);
  }
  expect_shape("the projected input", projected, {-1, -1, -1});
  std::vector<int64_t> sizes = node.integers("qkv_hidden_sizes");
  if (sizes.empty()) sizes.assign(3, projected.dim(2) / 3);
  if (sizes.size() != 3) fail("qkv_hidden_sizes must have 3 values, but it has {}", sizes.size());

  std::vector<Tensor> parts = split(projected, 2, sizes);
  for (Tensor& part : parts) part = split_heads(part, node.integer("num_heads"));
  const Tensor& queries = parts[0];
  if (inputs.past.defined()) {
    expect_shape("past", inputs.past, {2, queries.dim(0), queries.dim(1), -1, queries.dim(3)});
    parts[1] = append_to_cache(unstack(inputs.past, 0, 0), parts[1]);
    parts[2] = append_to_cache(unstack(inputs.past, 0, 1), parts[2]);
  }
  const int64_t keys = parts[1].dim(2);
  const auto options =
      masked_attention(node, {queries.dim(0), queries.dim(1), queries.dim(2), keys},
                       keys - queries.dim(2), inputs.mask, inputs.bias);
  Values results{merge_heads(attend(queries, parts[1], parts[2], options).output)};
  if (wants_output(node, 1)) {
    results.emplace_back(stack({parts[1], parts[2]}, 0));
  }
  return results;
}

}  // namespace onnxwhy
