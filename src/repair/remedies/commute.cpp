// Fusions match operands by position, so the other order escapes them or is read rightly.

#include "repair/remedies/remedies.h"

namespace onnxwhy {
namespace {

bool commutes(const Node& node) {
  // Before opset 7 only the second operand could be broadcast.
  return node.inputs.size() == 2 && !node.has("broadcast") &&
         (node.is("Add") || node.is("Mul") || node.is("Sum") || node.is("Max") || node.is("Min") ||
          node.is("And") || node.is("Or") || node.is("Equal"));
}

/// "Add(,ReduceMean)": the operator and those that feed it.
std::string surroundings(const Bench& bench, const Node& node) {
  std::string text = node.op_type + "(";
  for (const std::string& input : node.inputs) {
    const std::optional<size_t> producer = bench.inquiry().topology().producer(input);
    text += (producer ? bench.graph().nodes[*producer].op_type : "") + ",";
  }
  return text;
}

}  // namespace

bool commute(Bench& bench) {
  const std::vector<Node>& nodes = bench.graph().nodes;
  std::set<std::string> tried;
  for (const size_t suspect : bench.blamed()) {
    const std::string kind = surroundings(bench, nodes[suspect]);
    if (!commutes(nodes[suspect]) || !tried.insert(kind).second) continue;
    const auto plan = [&](size_t index) -> std::optional<Edit> {
      if (!commutes(nodes[index]) || surroundings(bench, nodes[index]) != kind) return std::nullopt;
      return Edit{{index},
                  [index](Editor& editor) { std::ranges::reverse(editor.node(index).inputs); }};
    };
    if (bench.try_on_nodes(plan, {.change = "swapped the operands of"})) return true;
  }
  return false;
}

}  // namespace onnxwhy
