// Convolutions and pools, with their padding spelled out.

#include <cmath>

#include "repair/remedies/remedies.h"

namespace onnxwhy {
namespace {

/// A node's window along each spatial axis. `pads` has the beginnings, then the ends.
struct Geometry {
  Shape kernel;
  Shape strides;
  Shape dilations;
  Shape pads;

  int64_t reach(size_t axis) const { return ((kernel[axis] - 1) * dilations[axis]) + 1; }
};

bool pads_automatically(const Node& node) { return node.text("auto_pad", "").starts_with("SAME"); }

/// Automatic pads depend on the input's size where a stride is above 1. These are the trial's, and
/// the proof on other sizes tells whether that will do.
Geometry geometry_of(const Bench& bench, const Node& node) {
  const Shape input = bench.shape_of(node.inputs.at(0));
  Geometry window{node.integers("kernel_shape"), node.integers("strides"),
                  node.integers("dilations"), node.integers("pads")};
  if (window.kernel.empty()) {
    const Shape weights = bench.shape_of(node.inputs.at(1));
    window.kernel.assign(weights.begin() + std::min<int64_t>(2, std::ssize(weights)),
                         weights.end());
  }
  const size_t rank = window.kernel.size();
  if (input.size() != rank + 2) fail("the window of `{}` does not fit its input", node.label());
  window.strides.resize(rank, 1);
  window.dilations.resize(rank, 1);
  window.pads.resize(2 * rank, 0);
  for (size_t axis = 0; axis < rank && pads_automatically(node); ++axis) {
    const int64_t size = input[axis + 2];
    const int64_t stride = std::max<int64_t>(window.strides[axis], 1);
    const int64_t last_start = (size - 1) / stride * stride;
    const int64_t total = std::max<int64_t>(last_start + window.reach(axis) - size, 0);
    window.pads[axis] = node.text("auto_pad") == "SAME_UPPER" ? total / 2 : total - (total / 2);
    window.pads[rank + axis] = total - window.pads[axis];
  }
  return window;
}

void spell_out(Editor& editor, size_t index, const Geometry& window, DType type) {
  Node& node = editor.node(index);
  node.attributes.erase("auto_pad");
  node.attributes.erase("ceil_mode");
  const int64_t rank = std::ssize(window.kernel);
  // ONNX Runtime refuses a pool whose pads are as wide as its undilated kernel.
  if (!node.is("MaxPool") || !is_float(type) || editor.opset() < 11 ||
      std::ranges::max(window.pads) < std::ranges::min(window.kernel)) {
    node.attributes["pads"] = window.pads;
    return;
  }
  Shape pads = window.pads;
  pads.insert(pads.begin() + rank, 2, 0);
  pads.insert(pads.begin(), 2, 0);
  node.inputs[0] =
      editor.add("Pad", {node.inputs[0], editor.integers(pads), editor.scalar(type, -HUGE_VAL)});
}

/// The sum of each window over the number of its cells that count, both by convolution.
void average_by_sums(Editor& editor, size_t index, Geometry window, DType type, int64_t channels) {
  const Node node = editor.node(index);
  const size_t rank = window.kernel.size();
  Shape counted_pads(2 * rank);
  if (node.flag("count_include_pad")) counted_pads = window.pads;
  Shape spatial_axes;
  Shape growth;
  Shape uncounted_pads(2 * rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t& end = window.pads[rank + axis];
    // This rounds the number of windows up at any size, short of one that starts in the padding.
    if (node.flag("ceil_mode") && !pads_automatically(node))
      end = std::max(end, std::min(end + window.strides[axis], window.reach(axis)) - 1);
    spatial_axes.push_back(static_cast<int64_t>(axis) + 2);
    growth.push_back(counted_pads[axis] + counted_pads[rank + axis]);
  }
  std::ranges::transform(window.pads, counted_pads, uncounted_pads.begin(), std::minus<>());

  const auto sums = [&](const std::string& value, int64_t groups, const Shape& pads) {
    Shape shape = window.kernel;
    shape.insert(shape.begin(), {groups, 1});
    return editor.add("Conv", {value, editor.constant(Tensor::filled(type, shape, 1))},
                      {{"group", groups},
                       {"strides", window.strides},
                       {"dilations", window.dilations},
                       {"pads", pads}});
  };
  const std::string extent =
      editor.add("Add", {editor.sizes(node.inputs[0], spatial_axes), editor.integers(growth)});
  const std::string ones =
      editor.add("ConstantOfShape",
                 {editor.add("Concat", {editor.integers({1, 1}), extent}, {{"axis", int64_t{0}}})},
                 {{"value", Tensor::filled(type, {1}, 1).narrowed()}});
  editor.replace(index, editor.add("Div", {sums(node.inputs[0], channels, window.pads),
                                           sums(ones, 1, uncounted_pads)}));
}

}  // namespace

bool explicit_pads(Bench& bench) {
  const auto plan = [&](size_t index) -> std::optional<Edit> {
    const Node& node = bench.graph().nodes[index];
    if (!(node.is("Conv") || node.op_type.ends_with("Pool")) || !pads_automatically(node))
      return std::nullopt;
    return Edit{{index}, [&, index](Editor& editor) {
                  spell_out(editor, index, geometry_of(bench, node), bench.type_of(node.inputs[0]));
                }};
  };
  return bench.try_on_nodes(plan, {.change = "wrote out the pads that auto_pad stands for in"});
}

bool pool_as_sums(Bench& bench) {
  const auto plan = [&](size_t index) -> std::optional<Edit> {
    const Node& node = bench.graph().nodes[index];
    if (!node.is("AveragePool")) return std::nullopt;
    return Edit{{index}, [&, index](Editor& editor) {
                  Geometry window = geometry_of(bench, node);
                  average_by_sums(editor, index, std::move(window), bench.type_of(node.inputs[0]),
                                  bench.shape_of(node.inputs[0]).at(1));
                }};
  };
  return bench.try_on_nodes(plan,
                            {.change = "divided each window's sum by its count, in place of"});
}

}  // namespace onnxwhy
