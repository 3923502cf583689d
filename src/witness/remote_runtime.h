#pragma once

#include <memory>

#include "witness/connect.h"
#include "witness/protocol/worker.h"

namespace onnxwhy {

/// The runtime that `worker` hosts once it has answered `opening`, configured as `options` say.
std::unique_ptr<Runtime> remote_runtime(std::shared_ptr<Worker> worker, const Json& opening,
                                        const WitnessOptions& options);

/// Decodes an answer to `run_runtime`. Throws a ProtocolError.
RuntimeResult decode_runtime_result(const Message& answer);

}  // namespace onnxwhy
