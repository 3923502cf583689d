// Runtimes have kernels of their own for transposes of a high rank, or none at all. Any order of
// axes can be reached by moving one at a time, each move being a swap within four axes.

#include <numeric>

#include "repair/remedies/remedies.h"

namespace onnxwhy {
namespace {

void move_axes(Editor& editor, size_t index, const Shape& wanted) {
  const std::string input = editor.node(index).inputs.at(0);
  Shape order(wanted.size());
  std::iota(order.begin(), order.end(), 0);
  const auto extent = [&](Shape::iterator first, Shape::iterator last) {
    return first == last
               ? editor.integers({1})
               : editor.reduce("ReduceProd", editor.sizes(input, Shape(first, last)), {0});
  };
  std::string value = input;
  for (auto place = order.begin(); place != order.end(); ++place) {
    const auto axis = std::find(place, order.end(), wanted[place - order.begin()]);
    if (axis == place || axis == order.end()) continue;
    const std::string blocks = editor.add("Concat",
                                          {extent(order.begin(), place), extent(place, axis),
                                           extent(axis, axis + 1), extent(axis + 1, order.end())},
                                          {{"axis", int64_t{0}}});
    value = editor.add("Transpose", {editor.add("Reshape", {value, blocks})},
                       {{"perm", Shape{0, 2, 1, 3}}});
    std::rotate(place, axis, axis + 1);
  }
  editor.replace(index, editor.add("Reshape", {value, editor.sizes(input, wanted)}));
}

}  // namespace

bool split_transpose(Bench& bench) {
  const auto plan = [&](size_t index) -> std::optional<Edit> {
    const Node& node = bench.graph().nodes[index];
    if (!node.is("Transpose") || !node.has("perm")) return std::nullopt;
    return Edit{{index}, [&node, index](Editor& editor) {
                  move_axes(editor, index, node.integers("perm"));
                }};
  };
  return bench.try_on_nodes(plan, {.change = "moved one axis at a time, in place of"});
}

}  // namespace onnxwhy
