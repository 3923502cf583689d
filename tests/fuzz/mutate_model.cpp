#include "mutate_model.h"

#include <onnx/onnx_pb.h>

#include <cstring>

#include "reference/registry.h"

namespace onnxwhy {
namespace {

using onnx::AttributeProto;
using onnx::NodeProto;
using onnx::TensorProto;

constexpr int64_t kMostElements = 2048;
constexpr size_t kMostRemembered = 64;

template <class Field>
auto& any_of(Field& field, Dice& dice) {
  return field[dice.below(field.size())];
}

/// Changes, adds or removes an item, or changes them all.
template <class Field, class Change>
void mutate_list(Field& list, Dice& dice, const Change& change) {
  if (list.empty() || dice.one_in(6)) {
    list.Add(change(typename Field::value_type()));
  } else if (dice.one_in(5)) {
    dice.one_in(3) ? list.Clear() : list.RemoveLast();
  } else if (dice.one_in(5)) {
    std::fill(list.begin(), list.end(), change(list[0]));
  } else {
    auto& item = any_of(list, dice);
    item = change(item);
  }
}

/// Repeats or cuts the data to fit the type and shape. A tensor too large for that is made empty.
void refill(TensorProto& tensor, Dice& dice) {
  double count = 1;
  for (const int64_t size : tensor.dims()) count *= static_cast<double>(size);
  if (!(count >= 0 && count <= kMostElements)) {
    int64_t& size = any_of(*tensor.mutable_dims(), dice);
    size > kMostElements ? tensor.add_dims(0) : void(size = 0);
    count = 0;
  }
  const DType type = dtype_from_code(tensor.data_type());
  if (type == DType::string) {
    while (tensor.string_data_size() > count) tensor.mutable_string_data()->RemoveLast();
    while (tensor.string_data_size() < count) tensor.add_string_data(dice.pick({"", "1", "a b"}));
    return;
  }
  const std::string pattern = tensor.raw_data().empty() ? std::string(8, '\0') : tensor.raw_data();
  const size_t bytes = ((static_cast<size_t>(count) * bits_of(type)) + 7) / 8;
  std::string& data = *tensor.mutable_raw_data();
  while (data.size() < bytes) data += pattern;
  data.resize(bytes);
}

void mutate_elements(TensorProto& tensor, Dice& dice) {
  if (tensor.string_data_size() > 0) {
    std::string& text = any_of(*tensor.mutable_string_data(), dice);
    text = mutate_bytes(text);
    return;
  }
  const DType type = dtype_from_code(tensor.data_type());
  std::string& data = *tensor.mutable_raw_data();
  const size_t width = std::clamp(size_of(type), 1, 8);
  if (data.size() < width) return;
  const size_t place = dice.below(data.size() / width) * width;
  int64_t bits = 0;
  std::memcpy(&bits, &data[place], width);
  bits = type == DType::f32   ? std::bit_cast<int32_t>(static_cast<float>(dice.real()))
         : type == DType::f64 ? std::bit_cast<int64_t>(dice.real())
                              : dice.integer_near(bits);
  const size_t end = dice.one_in(4) ? data.size() : place + width;
  for (size_t at = place; at + width <= end; at += width) std::memcpy(&data[at], &bits, width);
}

void mutate_tensor(TensorProto& tensor, Dice& dice) {
  if (dice.one_in(2)) return mutate_elements(tensor, dice);
  if (dice.one_in(4)) {
    tensor.set_data_type(1 + dice.below(static_cast<int>(DType::i2)));
  } else {
    mutate_list(*tensor.mutable_dims(), dice,
                [&](int64_t size) { return std::max<int64_t>(0, dice.integer_near(size)); });
  }
  refill(tensor, dice);
}

/// One size in all the tensors that have it, so that they still fit each other.
void resize_together(onnx::GraphProto& graph, Dice& dice) {
  const auto& sizes = any_of(graph.initializer(), dice).dims();
  if (sizes.empty()) return;
  const int64_t from = any_of(sizes, dice);
  const int64_t to = dice.one_in(2) ? 0 : std::max<int64_t>(0, dice.integer_near(from));
  for (TensorProto& tensor : *graph.mutable_initializer()) {
    std::replace(tensor.mutable_dims()->begin(), tensor.mutable_dims()->end(), from, to);
    refill(tensor, dice);
  }
}

/// Empties one axis and makes another endless, in all tensors of one rank. No limit on bytes then
/// stands between that axis and a loop or a list.
void hollow_out(onnx::GraphProto& graph, Dice& dice) {
  const int rank = any_of(graph.initializer(), dice).dims_size();
  if (rank < 2) return;
  const int empty = dice.below(rank);
  const int endless = (empty + 1 + dice.below(rank - 1)) % rank;
  for (TensorProto& tensor : *graph.mutable_initializer()) {
    if (tensor.dims_size() != rank) continue;
    tensor.set_dims(empty, 0);
    tensor.set_dims(endless, INT32_MAX);
    refill(tensor, dice);
  }
}

void mutate_graph(onnx::GraphProto& graph, Dice& dice);

void mutate_attribute(AttributeProto& attribute, Dice& dice) {
  const auto integer = [&](int64_t value) { return dice.integer_near(value); };
  const auto real = [&](float) { return static_cast<float>(dice.real()); };
  switch (attribute.type()) {
    case AttributeProto::INT:
      return attribute.set_i(integer(attribute.i()));
    case AttributeProto::INTS:
      return mutate_list(*attribute.mutable_ints(), dice, integer);
    case AttributeProto::FLOAT:
      return attribute.set_f(real(0));
    case AttributeProto::FLOATS:
      return mutate_list(*attribute.mutable_floats(), dice, real);
    case AttributeProto::STRINGS:
      return mutate_list(*attribute.mutable_strings(), dice, mutate_bytes);
    case AttributeProto::TENSOR:
      return mutate_tensor(*attribute.mutable_t(), dice);
    case AttributeProto::GRAPH:
      return mutate_graph(*attribute.mutable_g(), dice);
    default:
      attribute.set_s(mutate_bytes(attribute.s()));
  }
}

/// Gives the node an attribute that another node of its operator had.
void borrow_attribute(NodeProto& node, Dice& dice) {
  static std::map<std::string, std::vector<AttributeProto>> seen;
  std::vector<AttributeProto>& known = seen[node.op_type()];
  if (node.attribute_size() > 0) {
    if (known.size() < kMostRemembered) known.emplace_back();
    (known.back().has_name() ? any_of(known, dice) : known.back()) = any_of(node.attribute(), dice);
  }
  if (known.empty()) return;
  const AttributeProto& borrowed = any_of(known, dice);
  for (AttributeProto& own : *node.mutable_attribute()) {
    if (own.name() == borrowed.name()) return own.CopyFrom(borrowed);
  }
  *node.add_attribute() = borrowed;
}

void mutate_node(NodeProto& node, const onnx::GraphProto& graph, Dice& dice) {
  const auto weight = [&](const std::string&) {
    return graph.initializer().empty() || dice.one_in(3) ? std::string()
                                                         : any_of(graph.initializer(), dice).name();
  };
  if (dice.one_in(8)) return mutate_list(*node.mutable_input(), dice, weight);
  if (dice.one_in(20)) return node.add_output(fmt::format("more{}", node.output_size()));
  if (dice.one_in(20)) {
    const Operator& other = any_of(all_operators(), dice);
    if (other.domain == node.domain()) return node.set_op_type(other.name);
  }
  if (node.attribute().empty() || dice.one_in(4)) return borrow_attribute(node, dice);
  if (dice.one_in(10)) {
    return node.mutable_attribute()->DeleteSubrange(dice.below(node.attribute_size()), 1);
  }
  mutate_attribute(any_of(*node.mutable_attribute(), dice), dice);
}

void mutate_graph(onnx::GraphProto& graph, Dice& dice) {
  if (graph.initializer_size() > 0 && dice.one_in(2)) {
    if (dice.one_in(8)) return hollow_out(graph, dice);
    if (dice.one_in(4)) return resize_together(graph, dice);
    return mutate_tensor(any_of(*graph.mutable_initializer(), dice), dice);
  }
  if (graph.node_size() > 0) mutate_node(any_of(*graph.mutable_node(), dice), graph, dice);
}

}  // namespace

std::string mutate_model(std::string_view file, Dice& dice) {
  onnx::ModelProto model;
  if (!model.ParseFromString(file)) fail("not a model");
  if (model.opset_import_size() > 0 && dice.one_in(16)) {
    any_of(*model.mutable_opset_import(), dice).set_version(1 + dice.below(27));
  } else {
    mutate_graph(*model.mutable_graph(), dice);
  }
  return model.SerializeAsString();
}

}  // namespace onnxwhy
