#include "reference/quant/static_values.h"

#include "reference/contrib/contrib.h"
#include "reference/registry.h"

namespace onnxwhy {
namespace {

/// Exporters put a handful of nodes between a weight and its layer. The bound keeps the stack
/// small.
constexpr int kDeepestFold = 16;

bool is_either_domain(const Node* node, std::string_view op_type) {
  return node != nullptr && node->op_type == op_type && node->outputs.size() == 1 &&
         (node->domain.empty() || node->domain == kMicrosoft);
}

}  // namespace

const std::string& input_name(const Node& node, size_t index) {
  static const std::string kOmitted;
  return index < node.inputs.size() ? node.inputs[index] : kOmitted;
}

bool is_quantize(const Node* node) { return is_either_domain(node, "QuantizeLinear"); }
bool is_dequantize(const Node* node) { return is_either_domain(node, "DequantizeLinear"); }

const Node* StaticValues::producer(const std::string& value) const {
  const auto index = value.empty() ? std::nullopt : topology_.producer(value);
  return index ? &graph_.nodes[*index] : nullptr;
}

std::vector<const Node*> StaticValues::consumers(const std::string& value) const {
  std::vector<const Node*> nodes;
  for (const size_t index : topology_.consumers(value)) nodes.push_back(&graph_.nodes[index]);
  return nodes;
}

bool StaticValues::is_output(const std::string& value) const {
  return std::any_of(graph_.outputs.begin(), graph_.outputs.end(),
                     [&](const ValueInfo& output) { return output.name == value; });
}

Tensor StaticValues::constant(const std::string& value, int depth) const {
  if (const auto found = graph_.initializers.find(value); found != graph_.initializers.end()) {
    return found->second;
  }
  const Node* node = producer(value);
  if (node == nullptr) return outer_ != nullptr ? outer_->constant(value, depth) : Tensor();
  if (const auto found = folded_.find(value); found != folded_.end()) return found->second;
  if (!topology_.is_constant(value) || node->outputs.size() != 1 || depth > kDeepestFold) return {};
  const Tensor tensor = fold(*node, depth);
  folded_[value] = tensor;
  return tensor;
}

Tensor StaticValues::fold(const Node& node, int depth) const {
  const Operator* op = find_operator(node.domain, node.op_type);
  if (op == nullptr || op->rounding == Rounding::random || op->rounding == Rounding::control)
    return {};
  Values inputs;
  for (const std::string& name : node.inputs) {
    const Tensor tensor = constant(name, depth + 1);
    if (!name.empty() && !tensor.defined()) return {};
    inputs.push_back(name.empty() ? Value() : Value(tensor));
  }
  try {
    return op->make(node)(Inputs(inputs)).at(0).tensor().narrowed();
  } catch (const Error&) {
    return {};  // a run reports it, with the node's name
  }
}

std::string StaticValues::origin(const std::string& value) const {
  std::string name = value;
  for (const Node* node = producer(name); node != nullptr; node = producer(name)) {
    if (node->is("Constant")) return name;
    if (!topology_.is_constant(name)) return "";
    name = input_name(*node, 0);
  }
  if (graph_.initializers.contains(name)) return name;
  return outer_ != nullptr ? outer_->origin(name) : "";
}

DType StaticValues::type_of(const std::string& value) const {
  if (value.empty()) return DType::undefined;
  for (const auto* infos : {&graph_.inputs, &graph_.annotations}) {
    for (const ValueInfo& info : *infos) {
      if (info.name == value && info.type != DType::undefined) return info.type;
    }
  }
  const Node* node = producer(value);
  if (node == nullptr && outer_ != nullptr && !graph_.initializers.contains(value)) {
    return outer_->type_of(value);
  }
  if (node != nullptr && node->is("DynamicQuantizeLinear")) return DType::u8;
  if (is_quantize(node)) {
    if (!input_name(*node, 2).empty()) return constant(input_name(*node, 2)).type();
    const int64_t code = node->integer("output_dtype", 0);
    return code == 0 ? DType::u8 : dtype_from_code(code);
  }
  return constant(value).type();
}

DType StaticValues::code_type(const std::string& codes, const std::string& zero) const {
  if (const Tensor given = constant(zero); given.defined()) return given.type();
  const DType type = type_of(zero);
  return type != DType::undefined ? type : type_of(codes);
}

}  // namespace onnxwhy
