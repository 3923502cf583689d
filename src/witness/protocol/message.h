#pragma once

#include <vector>

#include "tensor/value.h"
#include "witness/protocol/frame.h"
#include "witness/protocol/json.h"

namespace onnxwhy {

/// A request or an answer. `put` adds bytes to the message and returns the JSON that refers to
/// them; the readers throw a ProtocolError for JSON that refers to nothing valid.
struct Message {
  Json body;
  std::vector<Bytes> blobs;

  Json put(Bytes bytes);
  Json put(const Tensor& tensor);
  Json put(const Value& value);

  const Bytes& blob(const Json& index) const;
  Tensor tensor(const Json& json) const;
  Value value(const Json& json) const;
};

Frame to_frame(const Message& message);
Message to_message(Frame frame);

}  // namespace onnxwhy
