#pragma once

#include <memory>
#include <string>

#include "witness/recording/recording.h"

// Witnesses that repeat what was recorded, and refuse whatever was not. The recording must outlive
// them.
namespace onnxwhy {

std::unique_ptr<Source> replay_source(const RecordedSource& source);

/// It answers for the file at `path`, and for that file with more of its tensors as outputs.
std::unique_ptr<Runtime> replay_runtime(const Recording& recording, std::string path);

}  // namespace onnxwhy
