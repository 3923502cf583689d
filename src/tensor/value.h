#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace onnxwhy {

/// What flows along an edge. An optional is its content, or `none`; so is an omitted input.
class Value {
 public:
  enum class Kind : uint8_t { none, tensor, sequence, map };

  Value() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a kernel returns `{tensor}`
  Value(Tensor tensor);
  static Value sequence(std::vector<Value> items);
  static Value map(Tensor keys, Tensor values);

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == Kind::none; }
  bool is_tensor() const { return kind_ == Kind::tensor; }

  /// Throws if it is of another kind.
  const Tensor& tensor() const;
  /// A sequence's items, or a map's two tensors: keys, then values.
  const std::vector<Value>& items() const;

 private:
  Kind kind_ = Kind::none;
  Tensor tensor_;
  std::shared_ptr<const std::vector<Value>> items_;
};

using Values = std::vector<Value>;
/// A graph's inputs by name.
using Feeds = std::map<std::string, Value>;

/// Every tensor in `value`, in order, named `name`, or `name[0]`, `name[1]`... in a container.
NamedTensors flatten(const std::string& name, const Value& value);

}  // namespace onnxwhy
