#include "witness/recording/recording.h"

#include <sys/stat.h>

#include <array>
#include <cstring>

#include "witness/recording/source_run.h"

namespace onnxwhy {
namespace {

static_assert(kProtocolVersion == 1, "recordings of format 1 hold a frame of protocol 1");

constexpr std::string_view kMagic = "\x89OWYREC\n";
constexpr size_t kHeadSize = kMagic.size() + sizeof(kRecordingFormat);
constexpr std::array kStatuses{"ok", "refused", "raised", "died", "hung"};

/// FNV-1a, of 64 bits.
class Checksum {
 public:
  void add(std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) value_ = (value_ ^ static_cast<uint8_t>(byte)) * kPrime;
  }
  std::string text() const { return fmt::format("{:016x}", value_); }

  static constexpr size_t kDigits = 16;

 private:
  static constexpr uint64_t kPrime = 0x100000001b3;
  uint64_t value_ = 0xcbf29ce484222325;
};

Json put_values(Message& message, const NamedValues& values) {
  std::vector<Json> items;
  for (const auto& [name, value] : values)
    items.push_back(Json::object({{"name", name}, {"value", message.put(value)}}));
  return items;
}

NamedValues decode_values(const Message& message, const Json& json) {
  NamedValues values;
  for (const Json& item : json.items())
    values.emplace_back(item["name"].string(), message.value(item["value"]));
  return values;
}

Json put_runtime(Message& message, const RecordedRuntime& runtime) {
  return Json::object({{"name", runtime.name},
                       {"environment", runtime.environment},
                       {"warnings", runtime.warnings},
                       {"status", kStatuses.at(static_cast<size_t>(runtime.status))},
                       {"message", runtime.message},
                       {"outputs", put_values(message, runtime.outputs)},
                       {"tensors", put_values(message, runtime.tensors)}});
}

RecordedRuntime decode_runtime(const Message& message, const Json& json) {
  const auto* const status = std::ranges::find(kStatuses, json["status"].string());
  if (status == kStatuses.end()) fail("the unknown status {}", json["status"].dump());
  return {.name = json["name"].string(),
          .environment = json["environment"].string_map(),
          .warnings = json["warnings"].strings(),
          .status = static_cast<RuntimeResult::Status>(status - kStatuses.begin()),
          .message = json["message"].string(),
          .outputs = decode_values(message, json["outputs"]),
          .tensors = decode_values(message, json["tensors"])};
}

Recording decode(const Bytes& frame) {
  const Message message = to_message(parse_frame(frame));
  const Json& json = message.body;
  Recording recording{.written_by = json["onnxwhy"].string(),
                      .file = json["file"].string(),
                      .fingerprint = json["fingerprint"].string(),
                      .inputs = decode_values(message, json["inputs"]),
                      .runtime = decode_runtime(message, json["runtime"])};
  if (!json["source"].is_null()) recording.source = decode_recorded_source(message, json["source"]);
  return recording;
}

}  // namespace

std::string fingerprint_of(const Bytes& file, const Graph& graph) {
  Checksum sum;
  sum.add(file.data);
  for (const auto& [name, weight] : graph.initializers) {
    if (weight.type() != DType::string) sum.add(weight.narrowed().bytes().data);
  }
  return sum.text();
}

bool is_recording(const Bytes& bytes) { return bytes.text().starts_with(kMagic); }

Recording parse_recording(const Bytes& bytes) {
  if (!is_recording(bytes)) fail("expected a recording, as `onnxwhy record` writes");
  if (bytes.data.size() < kHeadSize + Checksum::kDigits) fail("the recording is cut short");
  uint32_t format = 0;
  std::memcpy(&format, &bytes.data[kMagic.size()], sizeof format);
  if (format > kRecordingFormat) {
    fail(
        "a recording of format {}, which is newer than the {} that onnxwhy {} reads; upgrade "
        "onnxwhy",
        format, kRecordingFormat, ONNXWHY_VERSION);
  }
  try {
    const auto summed = bytes.data.first(bytes.data.size() - Checksum::kDigits);
    // The sum comes last, so that the decoder is as well tried as if there were none.
    Recording recording = decode({bytes.owner, summed.subspan(kHeadSize)});
    Checksum sum;
    sum.add(summed);
    if (!bytes.text().ends_with(sum.text())) fail("its checksum does not match");
    return recording;
  } catch (const Error& error) {
    fail("the recording is damaged: {}", error.what());
  }
}

Recording load_recording(const std::string& path) {
  const Bytes bytes = map_file(path);
  try {
    return parse_recording(bytes);
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

void save_recording(const Recording& recording, const std::string& path) {
  Message message;
  message.body = Json::object(
      {{"onnxwhy", recording.written_by},
       {"file", recording.file},
       {"fingerprint", recording.fingerprint},
       {"inputs", put_values(message, recording.inputs)},
       {"runtime", put_runtime(message, recording.runtime)},
       {"source", recording.source ? put_source(message, *recording.source) : Json()}});
  const Frame frame = to_frame(message);

  AtomicFile file(path);
  Checksum sum;
  const auto write = [&](std::span<const std::byte> bytes) {
    sum.add(bytes);
    file.write(bytes);
  };
  write(std::as_bytes(std::span(kMagic)));
  write(std::as_bytes(std::span(&kRecordingFormat, 1)));
  write(bytes_of(frame_head(frame)).data);
  for (const Bytes& blob : frame.blobs) write(blob.data);
  file.write(sum.text());
  file.commit();
}

std::optional<Recording> recording_at(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || !is_recording(map_file(path)))
    return std::nullopt;
  return load_recording(path);
}

NamedTensors flatten(const NamedValues& values) {
  NamedTensors tensors;
  for (const auto& [name, value] : values)
    std::ranges::copy(flatten(name, value), std::back_inserter(tensors));
  return tensors;
}

NamedTensors outputs_of(const Recording& recording) {
  const bool failed = recording.runtime.status != RuntimeResult::Status::ok;
  return failed && recording.source ? recording.source->run.outputs
                                    : flatten(recording.runtime.outputs);
}

}  // namespace onnxwhy
