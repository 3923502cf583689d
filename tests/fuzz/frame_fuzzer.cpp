// A frame from a worker, read as each kind of answer.

#include "fuzzing.h"
#include "witness/remote_runtime.h"
#include "witness/remote_source.h"

namespace onnxwhy {
namespace {

void read_source_result(const Message& answer) {
  WeightCache cache{{"sent before", Tensor::filled(DType::f32, {2}, 1)}};
  const SourceResult result = decode_source_result(answer, cache);
  for (const NamedTensor& output : result.outputs) read_through(output.tensor);
  for (const TraceValue& value : result.trace.values) read_through(value.tensor);
}

void parse(const Bytes& bytes) {
  const Message answer = to_message(parse_frame(bytes));
  refusing_errors([&] { read_through(Value::sequence(decode_runtime_result(answer).outputs)); });
  refusing_errors([&] { decode_source_info(answer); });
  refusing_errors([&] { read_source_result(answer); });
  for (const Json& item : answer.body["arguments"].items()) {
    read_through(decode_argument(answer, item).tensor);
  }
}

}  // namespace
}  // namespace onnxwhy

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return onnxwhy::mutate_in_place(data, size, room, seed, onnxwhy::mutate_frame);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxwhy::refusing_errors([&] { onnxwhy::parse(onnxwhy::copy_of(data, size)); });
  return 0;
}
