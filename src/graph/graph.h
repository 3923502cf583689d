#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tensor/value.h"

namespace onnxwhy {

struct Graph;

/// One axis of a declared shape: fixed, or dynamic with or without a name.
struct Dimension {
  int64_t size = -1;
  std::string symbol;

  bool fixed() const { return size >= 0; }
};

/// A value's name and declared type.
struct ValueInfo {
  std::string name;
  DType type = DType::undefined;  ///< of the innermost tensor
  std::optional<std::vector<Dimension>> shape;
  Value::Kind kind = Value::Kind::tensor;
  bool optional = false;
  std::string container_type;  ///< the serialized TypeProto of anything but a plain tensor
};

/// "float32[batch, 3, ?]"
std::string describe(const ValueInfo& info);

using Attribute =
    std::variant<int64_t, float, std::string, Tensor, std::shared_ptr<const Graph>, ValueInfo,
                 std::vector<int64_t>, std::vector<float>, std::vector<std::string>>;

struct Node {
  std::string name;
  std::string op_type;
  std::string domain;                ///< empty for the default domain
  int opset = 0;                     ///< the version of `domain` that the model imports
  std::vector<std::string> inputs;   ///< an omitted one is ""
  std::vector<std::string> outputs;  ///< likewise
  std::map<std::string, Attribute, std::less<>> attributes;
  std::map<std::string, std::string> metadata;

  /// What reports call it: its name, or else its first output.
  const std::string& label() const;
  bool is(std::string_view type) const { return op_type == type && domain.empty(); }
  bool has(std::string_view attribute) const { return attributes.contains(attribute); }

  /// Attributes. Each throws if the attribute has another type, or is missing with no default.
  int64_t integer(std::string_view attribute) const;
  int64_t integer(std::string_view attribute, int64_t fallback) const;
  bool flag(std::string_view attribute, bool fallback = false) const;
  double real(std::string_view attribute) const;
  double real(std::string_view attribute, float fallback) const;
  std::string text(std::string_view attribute) const;
  std::string text(std::string_view attribute, std::string_view fallback) const;
  const Tensor& tensor(std::string_view attribute) const;
  const Graph& graph(std::string_view attribute) const;
  /// A missing list is empty.
  std::vector<int64_t> integers(std::string_view attribute) const;
  std::vector<double> reals(std::string_view attribute) const;
  std::vector<std::string> texts(std::string_view attribute) const;

  std::vector<const Graph*> subgraphs() const;
  /// Every value that it uses: its inputs, and what its subgraphs take from outside.
  std::vector<std::string> reads() const;
};

struct Graph {
  std::string name;
  std::vector<Node> nodes;        ///< in an order that can be run
  std::vector<ValueInfo> inputs;  ///< those that must be fed
  std::vector<ValueInfo> outputs;
  std::map<std::string, Tensor> initializers;
  std::vector<ValueInfo> overridable;  ///< initializers that the file also lists as inputs
  std::vector<ValueInfo> annotations;  ///< the file's `value_info`, kept for runtimes only
};

/// An ONNX file with its local functions inlined. A rewrite makes a new one; weights are shared.
struct Model {
  Graph graph;
  int64_t ir_version = 0;
  std::map<std::string, int> opsets;  ///< by domain
  std::string producer;
  std::string producer_version;
  std::map<std::string, std::string> metadata;
};

}  // namespace onnxwhy
