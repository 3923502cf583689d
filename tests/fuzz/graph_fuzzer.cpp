// Loading an ONNX file and running it. The seeds carry their inputs as initializers.

#include "graph/onnx_file.h"
#include "mutate_model.h"
#include "reference/interpreter.h"
#include "witness/inputs.h"

namespace onnxwhy {
namespace {

/// All that a check asks of an operator.
Values thorough_arithmetic(const Step& step, const Inputs& inputs) {
  Values results = specified_arithmetic(step, inputs);
  if (step.op != nullptr && step.op->extra_scale != nullptr) {
    read_through(step.op->extra_scale(*step.node, inputs, results.at(0).tensor()));
  }
  return results;
}

void load_and_run(const Bytes& bytes) {
  static const ScratchFolder no_external_data;
  const Model model = decode_model(bytes, no_external_data.path());
  std::vector<std::string> notes;
  Feeds feeds;
  if (!model.graph.inputs.empty()) {
    feeds = bind_inputs(model.graph, obtain_inputs(model.graph, {}), notes);
  }
  read_through(Value::sequence(run(model.graph, feeds, thorough_arithmetic)));
}

}  // namespace
}  // namespace onnxwhy

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return onnxwhy::mutate_in_place(data, size, room, seed, onnxwhy::mutate_model);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxwhy::refusing_errors([&] { onnxwhy::load_and_run(onnxwhy::copy_of(data, size)); });
  return 0;
}
