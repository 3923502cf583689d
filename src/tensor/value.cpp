#include "tensor/value.h"

#include "support/error.h"

namespace onnxwhy {
namespace {

std::string_view name_of(Value::Kind kind) {
  switch (kind) {
    case Value::Kind::tensor:
      return "a tensor";
    case Value::Kind::sequence:
      return "a sequence";
    case Value::Kind::map:
      return "a map";
    default:
      return "nothing";
  }
}

}  // namespace

Value::Value(Tensor tensor)
    : kind_(tensor.defined() ? Kind::tensor : Kind::none), tensor_(std::move(tensor)) {}

Value Value::sequence(std::vector<Value> items) {
  Value value;
  value.kind_ = Kind::sequence;
  value.items_ = std::make_shared<const std::vector<Value>>(std::move(items));
  return value;
}

Value Value::map(Tensor keys, Tensor values) {
  Value value = sequence({std::move(keys), std::move(values)});
  value.kind_ = Kind::map;
  return value;
}

const Tensor& Value::tensor() const {
  if (!is_tensor()) fail("expected a tensor, found {}", name_of(kind_));
  return tensor_;
}

const std::vector<Value>& Value::items() const {
  if (!items_) fail("expected a sequence or a map, found {}", name_of(kind_));
  return *items_;
}

NamedTensors flatten(const std::string& name, const Value& value) {
  if (value.is_none()) return {};
  if (value.is_tensor()) return {{.name = name, .tensor = value.tensor()}};
  NamedTensors all;
  for (size_t i = 0; i < value.items().size(); ++i) {
    const NamedTensors inner = flatten(fmt::format("{}[{}]", name, i), value.items()[i]);
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

}  // namespace onnxwhy
