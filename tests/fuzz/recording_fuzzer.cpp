// A recording, and what `check --against` first does with one.

#include "fuzzing.h"
#include "witness/protocol/frame.h"
#include "witness/recording/compare.h"
#include "witness/recording/recording.h"
#include "witness/recording/replay.h"

namespace onnxwhy {
namespace {

// As docs/recordings.md has them.
constexpr size_t kHeadSize = 12;
constexpr size_t kChecksumDigits = 16;

std::string mutate(std::string_view file, Dice& dice) {
  if (file.size() < kHeadSize + kChecksumDigits) fail("no frame");
  const std::string summed =
      std::string(file.substr(0, kHeadSize)) + mutate_frame(file.substr(kHeadSize), dice);
  // Without weights, a fingerprint is the checksum of the file.
  return summed + fingerprint_of(bytes_of(summed), {});
}

void parse(const Bytes& bytes) {
  const Recording recording = parse_recording(bytes);
  const NamedTensors inputs = flatten(recording.inputs);
  const NamedTensors outputs = outputs_of(recording);
  for (const NamedTensors& group : {inputs, outputs, flatten(recording.runtime.tensors)}) {
    for (const NamedTensor& each : group) read_through(each.tensor);
  }
  if (const auto& source = recording.source) {
    for (const bool eval : {false, true}) {
      refusing_errors(
          [&] { replay_source(*source)->run(source->arguments, {.eval = eval, .trace = true}); });
    }
  }
  for (const InputDifference& difference : compare_inputs(inputs, outputs)) difference.how();
}

}  // namespace
}  // namespace onnxwhy

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return onnxwhy::mutate_in_place(data, size, room, seed, onnxwhy::mutate);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxwhy::refusing_errors([&] { onnxwhy::parse(onnxwhy::copy_of(data, size)); });
  return 0;
}
