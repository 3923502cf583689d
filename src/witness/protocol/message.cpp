#include "witness/protocol/message.h"

#include <cstring>

namespace onnxwhy {
namespace {

using StringLength = uint32_t;

Bytes pack_strings(std::span<const std::string> strings) {
  std::string packed;
  for (const std::string& text : strings) {
    const auto length = static_cast<StringLength>(text.size());
    packed.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);
  }
  return bytes_of(std::move(packed));
}

std::vector<std::string> unpack_strings(std::string_view packed) {
  std::vector<std::string> strings;
  while (!packed.empty()) {
    StringLength length = 0;
    if (packed.size() < sizeof length) fail("strings that are cut short");
    std::memcpy(&length, packed.data(), sizeof length);
    packed.remove_prefix(sizeof length);
    if (packed.size() < length) fail("strings that are cut short");
    strings.emplace_back(packed.substr(0, length));
    packed.remove_prefix(length);
  }
  return strings;
}

Tensor make_tensor(DType type, Shape shape, const Bytes& bytes) {
  const auto count = static_cast<size_t>(count_of(shape));
  if (type == DType::string) {
    auto strings = unpack_strings(bytes.text());
    if (strings.size() != count) fail("{} strings for shape {}", strings.size(), to_string(shape));
    return {std::move(shape), std::move(strings)};
  }
  const auto size = static_cast<size_t>(size_of(type));
  if (bytes.data.size() % size != 0 || bytes.data.size() / size != count) {
    fail("{} bytes for {}{}", bytes.data.size(), name_of(type), to_string(shape));
  }
  return Tensor::from_bytes(type, std::move(shape), bytes);
}

}  // namespace

Json Message::put(Bytes bytes) {
  blobs.push_back(std::move(bytes));
  return static_cast<int64_t>(blobs.size()) - 1;
}

Json Message::put(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  const Bytes bytes =
      tensor.type() == DType::string ? pack_strings(tensor.strings()) : tensor.narrowed().bytes();
  return Json::object({{"type", std::string(name_of(tensor.type()))},
                       {"shape", tensor.shape()},
                       {"blob", put(bytes)}});
}

Json Message::put(const Value& value) {
  if (value.is_none()) return {};
  if (value.is_tensor()) return put(value.tensor());
  std::vector<Json> items;
  for (const Value& item : value.items()) items.push_back(put(item));
  return Json::object({{value.kind() == Value::Kind::map ? "map" : "sequence", items}});
}

const Bytes& Message::blob(const Json& index) const {
  if (index.is_null() || static_cast<uint64_t>(index.integer()) >= blobs.size()) {
    fail<ProtocolError>("a reference to blob {} of {}", index.dump(), blobs.size());
  }
  return blobs[index.integer()];
}

Tensor Message::tensor(const Json& json) const {
  const auto type = dtype_named(json["type"].string());
  if (!type || *type == DType::undefined) {
    fail<ProtocolError>("a tensor of the unknown type {}", json["type"].dump());
  }
  try {
    return make_tensor(*type, json["shape"].integers(), blob(json["blob"]));
  } catch (const Error& error) {
    throw ProtocolError(error.what());
  }
}

Value Message::value(const Json& json) const {
  if (json.is_null()) return {};
  if (!json["map"].is_null()) {
    const auto parts = json["map"].items();
    if (parts.size() != 2) fail<ProtocolError>("a map that is not keys and values");
    const Tensor keys = tensor(parts[0]);
    const Tensor values = tensor(parts[1]);
    if (keys.size() != values.size()) fail<ProtocolError>("a map with keys or values to spare");
    return Value::map(keys, values);
  }
  if (json["sequence"].is_null()) return tensor(json);
  Values items;
  for (const Json& item : json["sequence"].items()) items.push_back(value(item));
  return Value::sequence(std::move(items));
}

Frame to_frame(const Message& message) { return {message.body.dump(), message.blobs}; }

Message to_message(Frame frame) { return {Json::parse(frame.text), std::move(frame.blobs)}; }

}  // namespace onnxwhy
