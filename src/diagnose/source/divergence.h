#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/source/alignment.h"

namespace onnxwhy {

/// The first place where the file and the source part, from inputs on which they agree.
struct Divergence {
  int value = -1;       ///< the source's tensor, in the trace
  std::string tensor;   ///< the file's tensor that should hold it; empty if none was found
  Tensor expected;      ///< the source's value, as the file's tensor would hold it
  Tensor actual;        ///< undefined where the file fails before it
  std::string failure;  ///< why the file fails, if it does
  /// On each side, what lies between the tensors that agree and this one, in order.
  std::vector<int> steps;
  std::vector<size_t> nodes;
  int tensors_restored = 0;  ///< how many later tensors agree again once `expected` is grafted in

  bool confirmed() const { return !tensor.empty(); }
};

/// Nothing if no output differs. `grafts` are those that `alignment` was made with.
std::optional<Divergence> find_divergence(Investigation& inquiry, const Trial& trial,
                                          const TraceIndex& index, const Alignment& alignment,
                                          const Feeds& grafts);

}  // namespace onnxwhy
