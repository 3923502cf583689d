#include "graph/graph.h"

#include <unordered_set>

#include "support/error.h"
#include "support/text.h"

namespace onnxwhy {
namespace {

template <class T>
const T* optional_attribute(const Node& node, std::string_view name, std::string_view expected) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return nullptr;
  const T* value = std::get_if<T>(&found->second);
  if (value == nullptr) fail("expected {} as the attribute `{}`", expected, name);
  return value;
}

template <class T>
const T& required_attribute(const Node& node, std::string_view name, std::string_view expected) {
  const T* value = optional_attribute<T>(node, name, expected);
  if (value == nullptr) fail("the attribute `{}` is missing", name);
  return *value;
}

template <class T>
std::vector<T> list_attribute(const Node& node, std::string_view name, std::string_view expected) {
  const auto* values = optional_attribute<std::vector<T>>(node, name, expected);
  return values == nullptr ? std::vector<T>{} : *values;
}

/// What a subgraph uses and does not define.
std::vector<std::string> captures_of(const Graph& graph) {
  std::unordered_set<std::string> known;
  for (const ValueInfo& input : graph.inputs) known.insert(input.name);
  for (const auto& [name, tensor] : graph.initializers) known.insert(name);
  for (const Node& node : graph.nodes) known.insert(node.outputs.begin(), node.outputs.end());
  std::vector<std::string> captures;
  const auto use = [&](const std::string& name) {
    if (known.insert(name).second) captures.push_back(name);
  };
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.reads()) use(name);
  }
  for (const ValueInfo& output : graph.outputs) use(output.name);
  return captures;
}

}  // namespace

std::string describe(const ValueInfo& info) {
  std::string text(info.type == DType::undefined ? "tensor" : name_of(info.type));
  if (info.shape) {
    std::vector<std::string> sizes;
    for (const Dimension& axis : *info.shape) {
      sizes.push_back(axis.fixed() ? std::to_string(axis.size)
                                   : (axis.symbol.empty() ? "?" : axis.symbol));
    }
    text += "[" + join(sizes, ", ") + "]";
  }
  if (info.kind == Value::Kind::sequence) text = "sequence of " + text;
  if (info.kind == Value::Kind::map) text = "map to " + text;
  return info.optional ? "optional " + text : text;
}

const std::string& Node::label() const {
  if (!name.empty()) return name;
  for (const std::string& output : outputs) {
    if (!output.empty()) return output;
  }
  return op_type;
}

int64_t Node::integer(std::string_view attribute) const {
  return required_attribute<int64_t>(*this, attribute, "an integer");
}

int64_t Node::integer(std::string_view attribute, int64_t fallback) const {
  return has(attribute) ? integer(attribute) : fallback;
}

bool Node::flag(std::string_view attribute, bool fallback) const {
  return has(attribute) ? integer(attribute) != 0 : fallback;
}

double Node::real(std::string_view attribute) const {
  return required_attribute<float>(*this, attribute, "a float");
}

double Node::real(std::string_view attribute, float fallback) const {
  return has(attribute) ? real(attribute) : fallback;
}

std::string Node::text(std::string_view attribute) const {
  return required_attribute<std::string>(*this, attribute, "a string");
}

std::string Node::text(std::string_view attribute, std::string_view fallback) const {
  return has(attribute) ? text(attribute) : std::string(fallback);
}

const Tensor& Node::tensor(std::string_view attribute) const {
  return required_attribute<Tensor>(*this, attribute, "a tensor");
}

const Graph& Node::graph(std::string_view attribute) const {
  return *required_attribute<std::shared_ptr<const Graph>>(*this, attribute, "a graph");
}

std::vector<int64_t> Node::integers(std::string_view attribute) const {
  return list_attribute<int64_t>(*this, attribute, "a list of integers");
}

std::vector<double> Node::reals(std::string_view attribute) const {
  const std::vector<float> values = list_attribute<float>(*this, attribute, "a list of floats");
  return {values.begin(), values.end()};
}

std::vector<std::string> Node::texts(std::string_view attribute) const {
  return list_attribute<std::string>(*this, attribute, "a list of strings");
}

std::vector<const Graph*> Node::subgraphs() const {
  std::vector<const Graph*> graphs;
  for (const auto& [key, attribute] : attributes) {
    if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute)) {
      graphs.push_back(body->get());
    }
  }
  return graphs;
}

std::vector<std::string> Node::reads() const {
  std::vector<std::string> names;
  for (const std::string& input : inputs) {
    if (!input.empty()) names.push_back(input);
  }
  for (const Graph* body : subgraphs()) {
    for (std::string& capture : captures_of(*body)) names.push_back(std::move(capture));
  }
  return names;
}

}  // namespace onnxwhy
