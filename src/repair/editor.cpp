#include "repair/editor.h"

#include "graph/rewrite.h"
#include "support/error.h"

namespace onnxwhy {

Editor::Editor(Model model) : model_(std::move(model)), opset_(model_.opsets[""]) {
  if (opset_ == 0) fail("the file imports none of the standard operators");
  reserve_names(model_.graph);
}

void Editor::reserve_names(const Graph& graph) {
  for (const ValueInfo& input : graph.inputs) taken_.insert(input.name);
  for (const auto& [name, tensor] : graph.initializers) taken_.insert(name);
  for (const Node& node : graph.nodes) {
    taken_.insert(node.name);
    taken_.insert(node.outputs.begin(), node.outputs.end());
    for (const Graph* body : node.subgraphs()) reserve_names(*body);
  }
}

void Editor::work_at(size_t index) {
  prefix_ = node(index).label();
  metadata_ = node(index).metadata;
}

std::string Editor::fresh(const std::string& suffix) {
  std::string name = prefix_ + "/" + suffix;
  for (int i = 2; !taken_.insert(name).second; ++i)
    name = fmt::format("{}/{}_{}", prefix_, suffix, i);
  return name;
}

std::string Editor::add(const std::string& op_type, std::vector<std::string> inputs,
                        Attributes attributes) {
  std::string name = fresh(op_type);
  add(Node{.name = name,
           .op_type = op_type,
           .opset = opset_,
           .inputs = std::move(inputs),
           .outputs = {name},
           .attributes = std::move(attributes),
           .metadata = metadata_});
  return name;
}

std::string Editor::reduce(const std::string& op_type, const std::string& value,
                           const Shape& axes) {
  const bool axes_are_input = opset_ >= (op_type == "ReduceSum" ? 13 : 18);
  return axes_are_input ? add(op_type, {value, integers(axes)})
                        : add(op_type, {value}, {{"axes", axes}});
}

std::string Editor::sizes(const std::string& value, const Shape& axes) {
  return add("Gather", {add("Shape", {value}), integers(axes)});
}

std::string Editor::constant(const Tensor& tensor) {
  std::string name = fresh("constant");
  model_.graph.initializers[name] = tensor.narrowed();
  return name;
}

std::string Editor::integers(const Shape& values) {
  return constant(Tensor::of_integers(DType::i64, {std::ssize(values)}, values));
}

void Editor::replace(size_t index, const std::string& value, size_t output) {
  if (added_.empty() || added_.back().outputs != std::vector{value}) add("Identity", {value});
  added_.back().outputs[0] = std::exchange(node(index).outputs.at(output), fresh("unused"));
}

Model Editor::finish() && {
  std::ranges::move(added_, std::back_inserter(model_.graph.nodes));
  sort_nodes(model_.graph);
  remove_unused(model_.graph);
  return std::move(model_);
}

}  // namespace onnxwhy
