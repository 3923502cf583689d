// A part of the file that depends on no input, such as a window function, and that the exporter
// translated wrongly. The model's own value takes its place.

#include "repair/remedies/remedies.h"

namespace onnxwhy {

bool restore_constant(Bench& bench) {
  const Investigation& inquiry = bench.inquiry();
  const std::vector<std::string> names = bench.detail("tensor");
  // Only other inputs can show that the value is a constant of the model too.
  if (!inquiry.options().probes || names.size() != 1 || bench.finding().tensors.empty())
    return false;
  const std::string& name = names.front();
  const Tensor& value = bench.finding().tensors.front().expected;
  if (!inquiry.topology().is_constant(name) || value.type() != bench.type_of(name) ||
      value.shape() != bench.shape_of(name))
    return false;

  Model model = inquiry.model();
  if (const std::optional<size_t> maker = inquiry.topology().producer(name))
    std::ranges::replace(model.graph.nodes[*maker].outputs, name, name + "/replaced");
  model.graph.initializers[name] = value.narrowed();
  remove_unused(model.graph);
  return bench.offer(
      {.model = std::move(model),
       .wording = {.change = fmt::format("gave the constant `{}` the model's own value", name)},
       .kind = Candidate::Kind::corrected});
}

}  // namespace onnxwhy
