#pragma once

#include "witness/protocol/message.h"
#include "witness/recording/recording.h"

// A recording holds the source's runs in the form in which a worker sends them.
namespace onnxwhy {

Json put_source(Message& message, const RecordedSource& source);

/// Throws an Error for an index, or a flow of data, that no real run has.
RecordedSource decode_recorded_source(const Message& message, const Json& json);

}  // namespace onnxwhy
