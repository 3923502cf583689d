#include "witness/inputs/usage.h"

#include <cmath>

#include "tensor/files/convert.h"

namespace onnxwhy {
namespace {

/// Keeps the products of a hostile file's strides and kernels far from overflow.
constexpr int64_t kLargestReach = int64_t{1} << 24;
/// A vision transformer's position table may also cover a class and a distillation token.
constexpr int64_t kMostExtraTokens = 2;
/// For a table whose size does not show: indices 0 and 1.
constexpr int64_t kUnknownTableSize = 2;

bool is_any(const Node& node, std::initializer_list<std::string_view> types) {
  return std::find(types.begin(), types.end(), node.op_type) != types.end();
}

std::optional<double> scalar_of(const Tensor* tensor) {
  if (tensor == nullptr || tensor->size() != 1) return std::nullopt;
  if (!is_numeric(tensor->type())) return std::nullopt;
  return tensor->real();
}

bool is_size_operand(const Node& node, size_t slot) {
  if (slot == 0) return is_any(node, {"ConstantOfShape", "Loop"});
  return slot == 1 && is_any(node, {"Reshape", "Expand", "Tile", "TopK", "Range", "OneHot"});
}

/// A value's distance from the input, in the layers that shrink it.
struct Reach {
  int64_t stride = 1;
  int64_t margin = 0;
  bool windowed = false;
  bool moved = false;  ///< whether its axes may no longer be the input's
};

int64_t bounded(int64_t value) { return std::clamp<int64_t>(value, 0, kLargestReach); }

int64_t last_or(const std::vector<int64_t>& list, int64_t fallback) {
  return list.empty() ? fallback : bounded(list.back());
}

/// Judged on the last axis.
Reach through_window(Reach reach, const Node& node, const Shape& kernel) {
  const int64_t span = last_or(node.integers("dilations"), 1) * (last_or(kernel, 1) - 1);
  const bool same = node.text("auto_pad", "").starts_with("SAME");
  const int64_t lost = same ? 0 : bounded(span - 2 * last_or(node.integers("pads"), 0));
  reach.margin = bounded(reach.margin + lost * reach.stride);
  reach.stride = std::max<int64_t>(1, bounded(reach.stride * last_or(node.integers("strides"), 1)));
  reach.windowed = true;
  return reach;
}

/// The side of the grid that a table of position embeddings, added to it, covers.
std::optional<int64_t> grid_side(const Tensor* table, int64_t spatial_axes) {
  if (table == nullptr || table->rank() < 2 || table->rank() > 3 || table->dim(-1) < 2) {
    return std::nullopt;
  }
  const int64_t positions = bounded(table->dim(-2));
  if (positions < 2 || (table->rank() == 3 && table->dim(0) != 1)) return std::nullopt;
  if (spatial_axes == 1) return positions;
  const auto side = static_cast<int64_t>(std::sqrt(positions));
  if (spatial_axes == 2 && positions - side * side <= kMostExtraTokens) return side;
  return std::nullopt;
}

}  // namespace

UsageFinder::UsageFinder(const Graph& graph) { collect(graph); }

void UsageFinder::collect(const Graph& graph) {
  constants_.insert(graph.initializers.begin(), graph.initializers.end());
  for (const Node& node : graph.nodes) {
    for (const Graph* body : node.subgraphs()) collect(*body);
    if (node.outputs.empty()) continue;
    nodes_.push_back(&node);
    const std::string& output = node.outputs.front();
    if (node.is("Constant") && node.has("value")) {
      constants_[output] = node.tensor("value");
    } else if (node.is("Constant") && node.has("value_int")) {
      constants_[output] = Tensor::of_integers(DType::i64, {}, {node.integer("value_int")});
    } else if (is_any(node,
                      {"Identity", "Cast", "CastLike", "QuantizeLinear", "DequantizeLinear"})) {
      if (const Tensor* source = constant_input(node, 0)) constants_[output] = *source;
    }
  }
}

const Tensor* UsageFinder::constant(const std::string& name) const {
  const auto found = constants_.find(name);
  return found == constants_.end() ? nullptr : &found->second;
}

const Tensor* UsageFinder::constant_input(const Node& node, size_t slot) const {
  return slot < node.inputs.size() ? constant(node.inputs[slot]) : nullptr;
}

std::optional<int64_t> UsageFinder::table_size(
    const Node& node, size_t slot, const std::map<std::string, Shape>& input_shapes) const {
  const auto size_along = [&](size_t table_slot, int64_t axis) {
    if (table_slot >= node.inputs.size()) return kUnknownTableSize;
    const Tensor* table = constant_input(node, table_slot);
    const auto input = input_shapes.find(node.inputs[table_slot]);
    if (table == nullptr && input == input_shapes.end()) return kUnknownTableSize;
    const Shape& shape = table != nullptr ? table->shape() : input->second;
    if (axis < 0) axis += std::ssize(shape);
    return axis >= 0 && axis < std::ssize(shape) ? shape[axis] : kUnknownTableSize;
  };
  if (slot == 1 && is_any(node, {"Gather", "GatherElements", "ScatterElements", "Scatter"})) {
    return size_along(0, node.integer("axis", 0));
  }
  if (slot == 1 && is_any(node, {"GatherND", "ScatterND"})) {
    int64_t smallest = size_along(0, 0);
    const auto indices = input_shapes.find(node.inputs[1]);
    if (indices == input_shapes.end()) return std::min(smallest, kUnknownTableSize);
    const int64_t axes = node.integer("batch_dims", 0) + last_or(indices->second, 1);
    for (int64_t axis = 1; axis < bounded(axes); ++axis) {
      smallest = std::min(smallest, size_along(0, axis));
    }
    return smallest;
  }
  if (slot == 1 && is_any(node, {"NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"})) {
    return size_along(0, 1);
  }
  if (slot == 1 && node.op_type == "GatherBlockQuantized") {
    return size_along(0, node.integer("gather_axis", 0));
  }
  if (slot <= 1 && node.op_type == "EmbedLayerNormalization") return size_along(2 + 2 * slot, 0);
  if (slot == 0 && node.is("OneHot")) {
    const double depth = scalar_of(constant_input(node, 1)).value_or(0);
    return depth >= 1 && depth <= kLargestReach ? static_cast<int64_t>(depth) : kUnknownTableSize;
  }
  return std::nullopt;
}

/// What the node adds to the values in this slot, if it otherwise only moves them.
std::optional<double> UsageFinder::shift_through(const Node& node, size_t slot) const {
  if (is_any(node, {"Concat", "Min", "Max"}) || (node.is("Where") && slot > 0)) return 0;
  if (slot == 0 && is_any(node, {"Identity", "Cast", "CastLike", "Reshape", "Flatten", "Squeeze",
                                 "Unsqueeze", "Transpose", "Slice", "Split", "Expand", "Tile",
                                 "Pad", "Clip", "Gather", "GatherElements", "GatherND"})) {
    return 0;
  }
  if (node.is("Add") && slot < 2) return scalar_of(constant_input(node, 1 - slot));
  if (node.is("Sub") && slot == 0) {
    if (const auto amount = scalar_of(constant_input(node, 1))) return -*amount;
  }
  return std::nullopt;
}

ValueUsage UsageFinder::values_of(const std::string& input,
                                  const std::map<std::string, Shape>& input_shapes) const {
  ValueUsage usage;
  std::unordered_map<std::string, double> shifts{{input, 0}};
  for (const Node* node : nodes_) {
    for (size_t slot = 0; slot < node->inputs.size(); ++slot) {
      const auto found = shifts.find(node->inputs[slot]);
      if (found == shifts.end()) continue;
      const double shift = found->second;
      if (const auto size = table_size(*node, slot, input_shapes)) {
        const int64_t largest = std::max<int64_t>(0, *size - 1 - bounded(std::llround(shift)));
        usage.largest_index = std::min(usage.largest_index.value_or(largest), largest);
      }
      const auto other = slot < 2 ? scalar_of(constant_input(*node, 1 - slot)) : std::nullopt;
      const bool to_bool =
          node->is("Cast") && node->integer("to", 0) == static_cast<int64_t>(DType::boolean);
      usage.mask |= to_bool || (node->is("Equal") && other == 0.0) ||
                    (node->is("Sub") && slot == 1 && other == 1.0);
      usage.positive |= is_any(*node, {"Log", "Sqrt", "Reciprocal"}) ||
                        (slot == 1 && is_any(*node, {"Div", "Mod"}));
      usage.size |= is_size_operand(*node, slot);
      usage.lengths |= slot == 4 && is_any(*node, {"LSTM", "GRU", "RNN"});
      usage.training_switch |= slot == 2 && node->is("Dropout");
      const auto added = to_bool ? std::nullopt : shift_through(*node, slot);
      if (added && std::abs(*added) <= kLargestReach) {
        for (const std::string& output : node->outputs) {
          if (!output.empty()) shifts[output] = shift + *added;
        }
      }
    }
  }
  return usage;
}

SizeUsage UsageFinder::sizes_of(const std::string& input) const {
  SizeUsage usage;
  std::unordered_map<std::string, Reach> reaches{{input, {}}};
  for (const Node* node : nodes_) {
    std::optional<Reach> deepest;
    for (const std::string& name : node->inputs) {
      const auto found = reaches.find(name);
      if (found != reaches.end() && (!deepest || found->second.margin >= deepest->margin)) {
        deepest = found->second;
      }
    }
    if (!deepest || is_any(*node, {"Shape", "Size"})) continue;

    Reach reach = *deepest;
    const Tensor* weights = constant_input(*node, node->is("QLinearConv") ? 3 : 1);
    const bool weighted = weights != nullptr && weights->rank() >= 2;
    if (is_any(*node, {"Conv", "ConvInteger", "QLinearConv", "MaxPool", "AveragePool", "LpPool"})) {
      Shape kernel = node->integers("kernel_shape");
      if (weighted) kernel.assign(weights->shape().begin() + 2, weights->shape().end());
      if (weighted && !reach.moved && !usage.channels) {
        usage.channels = bounded(weights->dim(1)) * bounded(node->integer("group", 1));
      }
      if (usage.spatial_axes == 0) usage.spatial_axes = std::ssize(kernel);
      reach = through_window(reach, *node, kernel);
    } else if (is_any(*node, {"ConvTranspose", "Resize", "Upsample", "DepthToSpace"})) {
      const int64_t factor = std::max<int64_t>(1, last_or(node->integers("strides"), 2));
      reach.stride = std::max<int64_t>(1, reach.stride / factor);
    } else if (is_any(*node, {"MatMul", "Gemm"}) && weighted && !reach.moved && !usage.features) {
      usage.features = weights->dim(node->flag("transB") ? -1 : -2);
    } else if (node->is("Add") && reach.windowed && !usage.side) {
      const Tensor* table = weights != nullptr ? weights : constant_input(*node, 0);
      if (const auto side = grid_side(table, usage.spatial_axes)) usage.side = *side * reach.stride;
    }
    reach.moved |= !is_any(*node, {"Cast", "Identity", "Add", "Sub", "Mul", "Div", "Relu",
                                   "QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear",
                                   "BatchNormalization", "LayerNormalization"});
    usage.stride = std::max(usage.stride, reach.stride);
    usage.margin = std::max(usage.margin, reach.margin);
    for (const std::string& output : node->outputs) {
      if (!output.empty()) reaches[output] = reach;
    }
  }
  return usage;
}

}  // namespace onnxwhy
