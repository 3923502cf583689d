#include "diagnose/numerics/numerics.h"

namespace onnxwhy {

Finding explain_rounding(Investigation&, const Trial&, const NodeCheck&, Aligned&) {
  return {.cause = Cause::ill_conditioned, .summary = "the model amplifies rounding"};
}

std::optional<Finding> excuse_runtime(Investigation&, const Trial&, const NodeCheck&) { return {}; }

std::optional<Finding> excuse_node(Investigation&, const Trial&, const NodeFault&) { return {}; }

std::optional<Finding> excuse_divergence(Investigation&, const Trial&, const TraceIndex&,
                                         const Divergence&) {
  return {};
}

std::optional<std::vector<Finding>> compare_quantized(Investigation&, const Trial&, Aligned&) {
  return {};
}

void predict_elsewhere(Investigation&, const Trial&) {}

}  // namespace onnxwhy
