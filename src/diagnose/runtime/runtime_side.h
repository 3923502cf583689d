#pragma once

#include <vector>

#include "diagnose/node_check.h"

namespace onnxwhy {

/// Why the runtime fails on this input or differs from the exact result: its faults, or a tie, an
/// overflow or a long sum. Nothing if it does no wrong, or if the file cannot run on this input at
/// all. It is called on mere suspicion too, so it must clear a healthy runtime cheaply.
/// `nodes` is the check of every node, if the runtime ran.
std::vector<Finding> diagnose_runtime(Investigation& inquiry, const Trial& trial,
                                      const NodeCheck& nodes);

}  // namespace onnxwhy
