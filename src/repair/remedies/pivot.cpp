// A deviation from the mean, and so a variance, does not change when all values move together.
// Subtracting one of them first is exact for values that lie close, and leaves a small mean.

#include "repair/remedies/remedies.h"

namespace onnxwhy {
namespace {

/// A value whose offset along `axes` does not matter.
struct Centering {
  std::string value;
  Shape axes;
};

std::optional<Centering> normalization_at(const Bench& bench, size_t index) {
  const Node& node = bench.graph().nodes[index];
  const bool layer = node.is("LayerNormalization");
  if (!layer && !node.is("InstanceNormalization")) return std::nullopt;
  if (node.outputs.size() > 1 && !bench.inquiry().topology().consumers(node.outputs[1]).empty())
    return std::nullopt;
  const int64_t rank = std::ssize(bench.shape_of(node.inputs.at(0)));
  const int64_t first = layer ? node.integer("axis", -1) : 2;
  Centering found{.value = node.inputs[0]};
  for (int64_t axis = first < 0 ? first + rank : first; axis < rank; ++axis)
    found.axes.push_back(axis);
  return found;
}

/// The node that squares something to give `value`.
std::optional<size_t> square_behind(const Bench& bench, const std::string& value) {
  const std::vector<Node>& nodes = bench.graph().nodes;
  if (const auto product = bench.made_by(value, "Mul"))
    return nodes[*product].inputs.at(0) == nodes[*product].inputs.at(1) ? product : std::nullopt;
  const auto power = bench.made_by(value, "Pow");
  const Tensor exponent =
      power ? bench.constant(nodes[*power].inputs.at(1)).value_or(Tensor()) : Tensor();
  return exponent.size() == 1 && exponent.real() == 2 ? power : std::nullopt;
}

/// Each node of `path`, the last first, again on other operands, since others may read the old.
std::string recompute(Editor& editor, const Indices& path, std::string from, std::string to) {
  for (auto index = path.rbegin(); index != path.rend(); ++index) {
    Node copy = editor.node(*index);
    std::ranges::replace(copy.inputs, from, to);
    from = copy.outputs[0];
    to = editor.add(copy.op_type, copy.inputs, copy.attributes);
  }
  return to;
}

std::string pivoted(Editor& editor, const std::string& value, const Shape& axes) {
  std::string first = value;
  for (const int64_t axis : axes)
    first = editor.add("Gather", {first, editor.integers({0})}, {{"axis", axis}});
  return editor.add("Sub", {value, first});
}

/// x - mean(x), and mean(x * x) - mean(x) * mean(x).
std::optional<std::pair<Edit, Centering>> subtraction_at(const Bench& bench, size_t index) {
  const std::vector<Node>& nodes = bench.graph().nodes;
  if (!nodes[index].is("Sub")) return std::nullopt;
  const std::vector<std::string>& operands = nodes[index].inputs;
  Indices left;
  Indices right;
  if (const auto square = square_behind(bench, operands.at(1))) {
    const auto mean_square = bench.made_by(operands[0], "ReduceMean");
    const auto squares =
        mean_square ? square_behind(bench, nodes[*mean_square].inputs.at(0)) : std::nullopt;
    if (!squares) return std::nullopt;
    left = {*mean_square, *squares};
    right = {*square};
  }
  const auto mean =
      bench.made_by(right.empty() ? operands[1] : nodes[right[0]].inputs[0], "ReduceMean");
  if (!mean) return std::nullopt;
  right.push_back(*mean);
  const std::string value = nodes[*mean].inputs.at(0);
  const std::optional<Shape> axes = bench.kept_axes(nodes[*mean]);
  if (!axes || value != (left.empty() ? operands[0] : nodes[left.back()].inputs[0]))
    return std::nullopt;

  Edit edit{{index}, [=, axes = *axes](Editor& editor) {
              const std::string moved = pivoted(editor, value, axes);
              editor.node(index).inputs = {recompute(editor, left, value, moved),
                                           recompute(editor, right, value, moved)};
            }};
  edit.nodes.insert(edit.nodes.end(), left.begin(), left.end());
  edit.nodes.insert(edit.nodes.end(), right.begin(), right.end());
  return std::pair{std::move(edit), Centering{.value = value, .axes = *axes}};
}

/// "x[..., :1]"
std::string first_of(const Bench& bench, const Centering& centering) {
  const int64_t rank = std::ssize(bench.shape_of(centering.value));
  std::string text = "x[...";
  for (int64_t axis = std::ranges::min(centering.axes); axis < rank; ++axis)
    text += std::ranges::count(centering.axes, axis) > 0 ? ", :1" : ", :";
  return text + "]";
}

}  // namespace

bool pivot(Bench& bench) {
  std::vector<Edit> edits;
  Wording wording{.change = "subtracted one of each row's own values before"};
  for (size_t index = 0; index < bench.graph().nodes.size(); ++index) {
    std::optional<Centering> centering = normalization_at(bench, index);
    if (centering && !centering->axes.empty()) {
      edits.push_back({{index}, [index, found = *centering](Editor& editor) {
                         editor.node(index).inputs[0] = pivoted(editor, found.value, found.axes);
                       }});
    } else if (auto subtraction = subtraction_at(bench, index)) {
      edits.push_back(std::move(subtraction->first));
      centering = std::move(subtraction->second);
    } else {
      continue;
    }
    // A fault may be laid at the step that divides by the deviation, or that squares it.
    Indices& nodes = edits.back().nodes;
    std::ranges::copy(bench.inquiry().topology().consumers(bench.graph().nodes[index].outputs[0]),
                      std::back_inserter(nodes));
    if (wording.in_model.empty() &&
        std::ranges::any_of(nodes, [&](size_t node) { return bench.is_blamed(node); })) {
      wording.in_model = "it does the same to what it normalizes, here called x:\nx = x - " +
                         first_of(bench, *centering);
    }
  }
  return bench.try_edits(std::move(edits), wording);
}

}  // namespace onnxwhy
