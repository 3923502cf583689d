#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "witness/runtime.h"
#include "witness/source.h"

// docs/recordings.md describes the file.
namespace onnxwhy {

inline constexpr uint32_t kRecordingFormat = 1;

using NamedValues = std::vector<std::pair<std::string, Value>>;

struct RecordedRuntime {
  std::string name;
  std::map<std::string, std::string> environment;
  std::vector<std::string> warnings;
  RuntimeResult::Status status = RuntimeResult::Status::ok;
  std::string message;
  NamedValues outputs;  ///< of the untouched file, in its order
  NamedValues tensors;  ///< of a second run with every tensor exposed; empty if none was made
};

struct RecordedSource {
  SourceInfo info;
  std::vector<Argument> arguments;
  SourceResult run;                      ///< as the model was given
  std::optional<SourceResult> eval_run;  ///< where some module was in training mode
};

/// One input, and what the witnesses of one machine made of it.
struct Recording {
  std::string written_by;   ///< onnxwhy's version
  std::string file;         ///< the ONNX file's name, without its folder
  std::string fingerprint;  ///< see `fingerprint_of`
  NamedValues inputs;       ///< in the file's order
  RecordedRuntime runtime;
  std::optional<RecordedSource> source;
};

/// Tells one ONNX file from another, weights beside it included. It is no defence against forgery.
std::string fingerprint_of(const Bytes& file, const Graph& graph);

bool is_recording(const Bytes& bytes);
/// Tensors share the memory of `bytes`. Throws an Error for anything but a whole, valid recording.
Recording parse_recording(const Bytes& bytes);
/// The same from a path, which errors name.
Recording load_recording(const std::string& path);
/// Writes atomically.
void save_recording(const Recording& recording, const std::string& path);

/// Nothing for a folder or a file of another kind.
std::optional<Recording> recording_at(const std::string& path);

NamedTensors flatten(const NamedValues& values);
/// The runtime's outputs or, where it failed, the source's.
NamedTensors outputs_of(const Recording& recording);

}  // namespace onnxwhy
