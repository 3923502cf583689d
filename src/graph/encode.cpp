#include <set>

#include "graph/proto.h"

namespace onnxwhy {
namespace {

using AttributeProto = onnx::AttributeProto;

/// Before this version of the format, every initializer had to be an input too.
constexpr int64_t kIrWithPlainInitializers = 4;

onnx::TensorProto encode_tensor(const Tensor& tensor, const PlaceWeight& place) {
  onnx::TensorProto proto;
  proto.set_data_type(static_cast<int>(tensor.type()));
  for (const int64_t size : tensor.shape()) proto.add_dims(size);
  if (tensor.type() == DType::string) {
    for (const std::string& text : tensor.strings()) proto.add_string_data(text);
  } else if (const auto outside = place ? place(tensor) : std::nullopt) {
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : {std::pair{"location", outside->location},
                                     std::pair{"offset", std::to_string(outside->offset)},
                                     std::pair{"length", std::to_string(outside->length)}}) {
      auto* entry = proto.add_external_data();
      entry->set_key(key);
      entry->set_value(value);
    }
  } else {
    proto.set_raw_data(raw_data_of(tensor).text());
  }
  return proto;
}

onnx::ValueInfoProto encode_info(const ValueInfo& info) {
  onnx::ValueInfoProto proto;
  proto.set_name(info.name);
  if (info.type != DType::undefined || !info.container_type.empty())
    *proto.mutable_type() = encode_type(info);
  return proto;
}

onnx::GraphProto encode_graph(const Graph& graph, const PlaceWeight& place) {
  onnx::GraphProto proto;
  proto.set_name(graph.name.empty() ? "graph" : graph.name);
  for (const Node& node : graph.nodes) *proto.add_node() = encode_node(node);
  for (const auto& [name, tensor] : graph.initializers) {
    (*proto.add_initializer() = encode_tensor(tensor, place)).set_name(name);
  }
  for (const ValueInfo& info : graph.inputs) *proto.add_input() = encode_info(info);
  for (const ValueInfo& info : graph.overridable) *proto.add_input() = encode_info(info);
  std::set<std::string> outputs;
  for (const ValueInfo& info : graph.outputs) {
    *proto.add_output() = encode_info(info);
    outputs.insert(info.name);
  }
  for (const ValueInfo& info : graph.annotations) {
    if (!outputs.contains(info.name)) *proto.add_value_info() = encode_info(info);
  }
  return proto;
}

struct AttributeEncoder {
  AttributeProto& proto;

  AttributeProto::AttributeType operator()(int64_t value) const {
    proto.set_i(value);
    return AttributeProto::INT;
  }
  AttributeProto::AttributeType operator()(float value) const {
    proto.set_f(value);
    return AttributeProto::FLOAT;
  }
  AttributeProto::AttributeType operator()(const std::string& value) const {
    proto.set_s(value);
    return AttributeProto::STRING;
  }
  AttributeProto::AttributeType operator()(const Tensor& value) const {
    *proto.mutable_t() = encode_tensor(value, nullptr);
    return AttributeProto::TENSOR;
  }
  AttributeProto::AttributeType operator()(const std::shared_ptr<const Graph>& value) const {
    *proto.mutable_g() = encode_graph(*value, nullptr);
    return AttributeProto::GRAPH;
  }
  AttributeProto::AttributeType operator()(const ValueInfo& value) const {
    *proto.mutable_tp() = encode_type(value);
    return AttributeProto::TYPE_PROTO;
  }
  AttributeProto::AttributeType operator()(const std::vector<int64_t>& values) const {
    proto.mutable_ints()->Add(values.begin(), values.end());
    return AttributeProto::INTS;
  }
  AttributeProto::AttributeType operator()(const std::vector<float>& values) const {
    proto.mutable_floats()->Add(values.begin(), values.end());
    return AttributeProto::FLOATS;
  }
  AttributeProto::AttributeType operator()(const std::vector<std::string>& values) const {
    for (const std::string& value : values) proto.add_strings(value);
    return AttributeProto::STRINGS;
  }
};

template <class Proto>
void encode_metadata(const std::map<std::string, std::string>& metadata, Proto& proto) {
  for (const auto& [key, value] : metadata) {
    auto* entry = proto.add_metadata_props();
    entry->set_key(key);
    entry->set_value(value);
  }
}

}  // namespace

onnx::TypeProto encode_type(const ValueInfo& info) {
  onnx::TypeProto proto;
  if (!info.container_type.empty() && proto.ParseFromString(info.container_type)) return proto;
  onnx::TypeProto* inner = info.kind == Value::Kind::sequence
                               ? proto.mutable_sequence_type()->mutable_elem_type()
                               : &proto;
  auto* tensor = inner->mutable_tensor_type();
  tensor->set_elem_type(static_cast<int>(info.type));
  if (!info.shape) return proto;
  auto* shape = tensor->mutable_shape();
  for (const Dimension& axis : *info.shape) {
    auto* dimension = shape->add_dim();
    if (axis.fixed()) {
      dimension->set_dim_value(axis.size);
    } else if (!axis.symbol.empty()) {
      dimension->set_dim_param(axis.symbol);
    }
  }
  return proto;
}

onnx::NodeProto encode_node(const Node& node) {
  onnx::NodeProto proto;
  if (!node.name.empty()) proto.set_name(node.name);
  if (!node.domain.empty()) proto.set_domain(node.domain);
  proto.set_op_type(node.op_type);
  for (const std::string& name : node.inputs) proto.add_input(name);
  for (const std::string& name : node.outputs) proto.add_output(name);
  for (const auto& [name, value] : node.attributes) {
    AttributeProto& attribute = *proto.add_attribute();
    attribute.set_name(name);
    attribute.set_type(std::visit(AttributeEncoder{attribute}, value));
  }
  encode_metadata(node.metadata, proto);
  return proto;
}

onnx::ModelProto encode_model(const Model& model, const PlaceWeight& place) {
  onnx::ModelProto proto;
  const bool all_listed = model.graph.overridable.size() == model.graph.initializers.size();
  proto.set_ir_version(all_listed ? model.ir_version
                                  : std::max(model.ir_version, kIrWithPlainInitializers));
  proto.set_producer_name(model.producer);
  proto.set_producer_version(model.producer_version);
  for (const auto& [domain, version] : model.opsets) {
    auto* opset = proto.add_opset_import();
    opset->set_domain(domain);
    opset->set_version(version);
  }
  encode_metadata(model.metadata, proto);
  *proto.mutable_graph() = encode_graph(model.graph, place);
  return proto;
}

}  // namespace onnxwhy
