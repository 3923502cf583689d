#include <set>

#include "graph/origin.h"
#include "graph/proto.h"
#include "graph/rewrite.h"
#include "support/error.h"
#include "support/limits.h"

namespace onnxwhy {
namespace {

std::string plain_domain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

ValueInfo decode_type(const std::string& name, const onnx::TypeProto& type) {
  ValueInfo info{.name = name};
  if (type.has_tensor_type()) {
    const auto& tensor = type.tensor_type();
    if (tensor.elem_type() != 0) info.type = dtype_from_code(tensor.elem_type());
    if (!tensor.has_shape()) return info;
    std::vector<Dimension> axes;
    for (const auto& axis : tensor.shape().dim()) {
      axes.push_back({.size = axis.has_dim_value() ? std::max<int64_t>(axis.dim_value(), -1) : -1,
                      .symbol = axis.dim_param()});
    }
    info.shape = std::move(axes);
    return info;
  }
  if (type.has_optional_type()) {
    info = decode_type(name, type.optional_type().elem_type());
    info.optional = true;
  } else if (type.has_sequence_type()) {
    info = decode_type(name, type.sequence_type().elem_type());
    info.kind = Value::Kind::sequence;
  } else if (type.has_map_type()) {
    info = decode_type(name, type.map_type().value_type());
    info.kind = Value::Kind::map;
  }
  info.container_type = type.SerializeAsString();
  return info;
}

void collect_defined(const Graph& graph, std::set<std::string>& names) {
  for (const ValueInfo& input : graph.inputs) names.insert(input.name);
  for (const auto& [name, tensor] : graph.initializers) names.insert(name);
  for (const Node& node : graph.nodes) {
    names.insert(node.outputs.begin(), node.outputs.end());
    for (const Graph* body : node.subgraphs()) collect_defined(*body, names);
  }
}

/// Counts the levels of subgraphs and calls while it lives.
class Nesting {
 public:
  explicit Nesting(int& depth) : depth_(depth) {
    if (++depth_ > limits().nesting) nested_too_deeply();
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

}  // namespace

std::string function_key(const std::string& domain, const std::string& name,
                         const std::string& overload) {
  return plain_domain(domain) + ":" + name + ":" + overload;
}

Opsets decode_opsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const auto& opset : imports) {
    opsets[plain_domain(opset.domain())] =
        static_cast<int>(std::clamp<int64_t>(opset.version(), 0, INT32_MAX));
  }
  return opsets;
}

void GraphDecoder::add_function(const onnx::FunctionProto& function) {
  functions_[function_key(function.domain(), function.name(), function.overload())] = &function;
}

Graph GraphDecoder::decode(const onnx::GraphProto& proto, std::map<std::string, Tensor> weights) {
  const Nesting nesting(depth_);
  Graph graph{.name = proto.name(), .initializers = std::move(weights)};
  for (const auto& tensor : proto.initializer())
    graph.initializers[tensor.name()] = tensors_.decode(tensor);
  for (const auto& tensor : proto.sparse_initializer()) {
    graph.initializers[tensor.values().name()] = tensors_.decode(tensor);
  }
  for (const auto& input : proto.input()) {
    auto& list = graph.initializers.contains(input.name()) ? graph.overridable : graph.inputs;
    list.push_back(decode_type(input.name(), input.type()));
  }
  for (const auto& output : proto.output())
    graph.outputs.push_back(decode_type(output.name(), output.type()));
  for (const auto& value : proto.value_info())
    graph.annotations.push_back(decode_type(value.name(), value.type()));
  for (const auto& node : proto.node()) append(node, graph);
  return graph;
}

std::optional<Attribute> GraphDecoder::decode(const onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  if (!proto.ref_attr_name().empty() && frame_.call != nullptr) {
    const auto found = frame_.call->attributes.find(proto.ref_attr_name());
    return found == frame_.call->attributes.end() ? std::nullopt : std::optional(found->second);
  }
  switch (proto.type()) {
    case Proto::INT:
      return int64_t{proto.i()};
    case Proto::FLOAT:
      return proto.f();
    case Proto::STRING:
      return proto.s();
    case Proto::TENSOR:
      return tensors_.decode(proto.t());
    case Proto::SPARSE_TENSOR:
      return tensors_.decode(proto.sparse_tensor());
    case Proto::GRAPH:
      return std::make_shared<const Graph>(decode(proto.g()));
    case Proto::TYPE_PROTO:
      return decode_type("", proto.tp());
    case Proto::INTS:
      return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
    case Proto::FLOATS:
      return std::vector<float>(proto.floats().begin(), proto.floats().end());
    case Proto::STRINGS:
      return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    default:
      fail("the attribute `{}` has the type {}, which no operator takes", proto.name(),
           Proto::AttributeType_Name(proto.type()));
  }
}

void GraphDecoder::append(const onnx::NodeProto& proto, Graph& graph) {
  if (++node_count_ > limits().nodes) too_many_nodes();
  Node node{.name = proto.name(),
            .op_type = proto.op_type(),
            .domain = plain_domain(proto.domain()),
            .inputs = {proto.input().begin(), proto.input().end()},
            .outputs = {proto.output().begin(), proto.output().end()}};
  for (const auto& attribute : proto.attribute()) {
    // A sparse constant is dense from here on.
    const bool sparse = node.is("Constant") && attribute.name() == "sparse_value";
    if (auto value = decode(attribute))
      node.attributes[sparse ? "value" : attribute.name()] = std::move(*value);
  }
  for (const auto& entry : proto.metadata_props()) node.metadata[entry.key()] = entry.value();

  const auto function = functions_.find(function_key(node.domain, node.op_type, proto.overload()));
  if (function != functions_.end()) return inline_call(*function->second, node, graph);

  if (const auto own = frame_.opsets.find(node.domain); own != frame_.opsets.end()) {
    node.opset = own->second;
    opsets_.insert(*own);
  } else {
    // Runtimes take a domain that the file forgot to import at its first version.
    node.opset = opsets_.try_emplace(node.domain, 1).first->second;
  }
  graph.nodes.push_back(std::move(node));
}

Graph GraphDecoder::instantiate(const onnx::FunctionProto& function, const Node& call) {
  const Nesting nesting(depth_);
  Node with_defaults = call;
  for (const auto& attribute : function.attribute_proto()) {
    if (auto value = decode(attribute))
      with_defaults.attributes.try_emplace(attribute.name(), *value);
  }
  if (std::ssize(call.inputs) > function.input_size() ||
      std::ssize(call.outputs) > function.output_size()) {
    fail("the node `{}` has more inputs or outputs than the function {}", call.label(),
         function.name());
  }
  Graph body{.name = function.name()};
  const Frame outer = std::exchange(
      frame_, {.opsets = decode_opsets(function.opset_import()), .call = &with_defaults});
  for (const auto& node : function.node()) append(node, body);
  frame_ = outer;

  std::map<std::string, std::string> omitted;
  for (int i = 0; i < function.input_size(); ++i) {
    if (i < std::ssize(call.inputs) && !call.inputs[i].empty()) {
      body.inputs.push_back({.name = function.input(i)});
    } else {
      omitted[function.input(i)] = "";
    }
  }
  for (int i = 0; i < std::ssize(call.outputs); ++i) {
    if (!call.outputs[i].empty()) body.outputs.push_back({.name = function.output(i)});
  }
  rename_values(body, omitted);
  return body;
}

void GraphDecoder::inline_call(const onnx::FunctionProto& function, const Node& call,
                               Graph& graph) {
  Graph body = instantiate(function, call);
  const auto given = [](std::vector<std::string> names) {
    std::erase(names, "");
    return names;
  };
  const std::vector<std::string> arguments = given(call.inputs);
  const std::vector<std::string> results = given(call.outputs);
  if (results.empty()) return;

  std::map<std::string, std::string> names;
  for (size_t i = 0; i < arguments.size(); ++i) names[body.inputs[i].name] = arguments[i];
  std::vector<std::pair<std::string, std::string>> copies;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto [entry, fresh] = names.try_emplace(body.outputs[i].name, results[i]);
    if (!fresh) copies.emplace_back(entry->second, results[i]);
  }
  std::set<std::string> defined;
  collect_defined(body, defined);
  defined.erase("");
  // Values are unique where node names need not be, so the prefix is the call's first result.
  for (const std::string& name : defined) names.try_emplace(name, results.front() + "/" + name);

  for (Node& node : body.nodes) {
    node.metadata.try_emplace(std::string(kInnerNodeKey), node.label());
    node.metadata[std::string(kOuterNodeKey)] = call.label();
    node.name = call.label() + "/" + node.label();
  }
  rename_values(body, names);
  for (Node& node : body.nodes) graph.nodes.push_back(std::move(node));
  for (const auto& [from, to] : copies) {
    graph.nodes.push_back(
        {.op_type = "Identity", .opset = opsets_[""], .inputs = {from}, .outputs = {to}});
  }
}

}  // namespace onnxwhy
