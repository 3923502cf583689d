#include "diagnose/runtime/runtime_side.h"

#include "diagnose/places.h"
#include "diagnose/thresholds.h"
#include "support/text.h"

namespace onnxwhy {

std::vector<Finding> diagnose_runtime(Investigation& inquiry, const Trial& trial,
                                      const NodeCheck& nodes) {
  if (!trial.expected.complete()) return {};
  const std::string runtime = inquiry.runtime().name();
  std::vector<Finding> findings;
  for (const NodeFault& fault : nodes.faults) {
    findings.push_back({
        .cause = Cause::kernel,
        .summary = fmt::format("{} computes {} wrongly", runtime,
                               describe(inquiry.graph().nodes[fault.index])),
        .place = place_of_nodes(inquiry.graph(), {fault.index}),
        .pattern = describe_pattern(fault.exact, fault.actual, fault.fit.explained),
        .confirmed = fmt::format(
            "on the runtime's own inputs to the node, it is off by {}, and rounding explains {}",
            brief(fault.fit.largest), brief(fault.fit.explained)),
    });
  }
  if (findings.empty() && trial.runtime_fit.excess > kBeyondDoubt) {
    findings.push_back(
        {.stage = Stage::runtime, .summary = runtime + " does not compute what the file says"});
  }
  return findings;
}

}  // namespace onnxwhy
