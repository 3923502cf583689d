#include "reference/quant/qdq_groups.h"

#include <limits>

#include "reference/quant/linear.h"

namespace onnxwhy {
namespace {

/// Whether the runtime carries codes through this node.
bool passes_codes(const Node* node) {
  if (node == nullptr || node->outputs.size() != 1) return false;
  const auto types = {"Identity", "MaxPool",   "Reshape",  "Slice",
                      "Squeeze",  "Transpose", "Unsqueeze"};
  return std::any_of(types.begin(), types.end(), [&](const char* type) { return node->is(type); });
}

bool is_clip(const Node* node) {
  return node != nullptr && node->outputs.size() == 1 && (node->is("Relu") || node->is("Clip"));
}

bool has_one_use(const StaticValues& values, const std::string& value) {
  return values.consumers(value).size() + (values.is_output(value) ? 1 : 0) == 1;
}

bool is_per_tensor(const StaticValues& values, const Node& node) {
  return values.constant(input_name(node, 1)).size() == 1;
}

/// `codes` is the input of a DequantizeLinear `node`, or the output of a QuantizeLinear.
std::optional<QdqEnd> end_at(const StaticValues& values, const Node& node, const std::string& codes,
                             bool adjacent) {
  const DType type = values.code_type(codes, input_name(node, 2));
  if (type != DType::u8 && type != DType::i8) return std::nullopt;
  if (node.integer("block_size", 0) != 0) return std::nullopt;
  const Node* reader = sole_consumer(values, codes);
  const bool one_pair = is_quantize(values.producer(codes)) && is_dequantize(reader) &&
                        has_one_use(values, reader->outputs[0]);
  const bool shiftable = type == DType::i8 && values.constant(input_name(node, 2)).size() == 1 &&
                         (one_pair || !adjacent) && !values.constant(codes).defined();
  return QdqEnd{&node, type, adjacent, shiftable};
}

/// Where the scales' axis is once constant codes have become `value`. Only a Transpose may lie
/// between.
std::optional<int64_t> axis_of_scales(const StaticValues& values, const Node& dequantize,
                                      const std::string& value) {
  const int64_t rank = values.constant(input_name(dequantize, 0)).rank();
  int64_t axis = dequantize.integer("axis", 1);
  if (axis < -rank || axis >= rank) return std::nullopt;
  if (axis < 0) axis += rank;
  const Node* last = values.producer(value);
  if (last == &dequantize) return axis;
  if (!last->is("Transpose") || values.producer(input_name(*last, 0)) != &dequantize)
    return std::nullopt;
  const auto order = last->integers("perm");
  if (order.empty()) return rank - 1 - axis;
  return std::find(order.begin(), order.end(), axis) - order.begin();
}

/// Whether quantizing clips at least as much as `clip` does.
bool makes_redundant(const StaticValues& values, const QdqEnd& codes, const Node& clip) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::vector<double> bounds{clip.is("Relu") ? 0 : clip.real("min", -kInfinity),
                             clip.real("max", kInfinity)};
  for (size_t side = 0; side < 2; ++side) {
    if (input_name(clip, side + 1).empty()) continue;
    const Tensor bound = values.constant(input_name(clip, side + 1));
    if (bound.size() != 1) return false;
    bounds[side] = bound.real();
  }
  const Quantization quantization{values.constant(input_name(*codes.node, 1)),
                                  values.constant(input_name(*codes.node, 2))};
  const auto ends =
      quantize(Tensor::of_reals(DType::f32, {2}, bounds), quantization, codes.type).reals();
  return ends[0] == lowest_of(codes.type) && ends[1] == largest_of(codes.type);
}

}  // namespace

const Node* sole_consumer(const StaticValues& values, const std::string& value) {
  const auto consumers = values.consumers(value);
  return consumers.size() == 1 && !values.is_output(value) ? consumers[0] : nullptr;
}

std::optional<QdqEnd> dequantized_from(const StaticValues& values, const std::string& value) {
  const Node* node = values.producer(value);
  const bool adjacent = !passes_codes(node);
  while (passes_codes(node)) node = values.producer(input_name(*node, 0));
  if (!is_dequantize(node)) return std::nullopt;
  auto codes = end_at(values, *node, input_name(*node, 0), adjacent);
  if (!codes) return std::nullopt;
  if (!has_one_use(values, value)) codes->shiftable = false;
  if (is_per_tensor(values, *node)) return codes;
  const auto axis = axis_of_scales(values, *node, value);
  if (!axis) return std::nullopt;
  codes->axis = *axis;
  return codes;
}

QdqExit quantized_into(const StaticValues& values, const std::string& value) {
  const Node* node = sole_consumer(values, value);
  if (node == nullptr) {
    const auto consumers = values.consumers(value);
    return {.blocked = std::any_of(consumers.begin(), consumers.end(), is_quantize)};
  }
  const Node* clip = is_clip(node) ? node : nullptr;
  if (clip != nullptr) node = sole_consumer(values, clip->outputs[0]);
  const bool adjacent = !passes_codes(node);
  while (passes_codes(node)) node = sole_consumer(values, node->outputs[0]);
  if (!is_quantize(node)) return {};

  const auto codes = end_at(values, *node, node->outputs[0], adjacent);
  if (!codes || !is_per_tensor(values, *node)) return {.blocked = true};
  if (clip != nullptr && !makes_redundant(values, *codes, *clip)) return {.blocked = true};
  return {codes};
}

}  // namespace onnxwhy
