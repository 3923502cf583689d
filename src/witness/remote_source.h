#pragma once

#include <map>
#include <memory>
#include <string>

#include "witness/protocol/worker.h"
#include "witness/source.h"

namespace onnxwhy {

/// Weights that earlier traces brought, by the worker's keys, so that they travel once.
using WeightCache = std::map<std::string, Tensor>;

/// The model that `worker` hosts once it has answered `opening`.
std::unique_ptr<Source> remote_source(std::shared_ptr<Worker> worker, Json opening,
                                      double timeout_seconds);

/// The inputs that `worker` holds, if any.
std::optional<std::vector<Argument>> remote_example(Worker& worker);

Argument decode_argument(const Message& answer, const Json& json);
/// Decodes an answer to `open_source`.
SourceInfo decode_source_info(const Message& answer);

/// Decodes an answer to `run_source`, and checks every index in its trace. Throws a ProtocolError.
SourceResult decode_source_result(const Message& answer, WeightCache& cache);

}  // namespace onnxwhy
