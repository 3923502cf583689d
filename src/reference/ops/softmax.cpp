#include "reference/machinery/axes.h"
#include "reference/nn/checks.h"
#include "reference/nn/normalize.h"

namespace onnxwhy {
namespace {

void hardmax_row(std::span<double> row) {
  const auto peak = std::max_element(row.begin(), row.end());
  std::fill(row.begin(), row.end(), 0.0);
  *peak = 1;
}

/// Before opset 13 a row is everything from the axis on.
template <auto transform>
Kernel along_rows(const Node& node) {
  const bool flattens = node.opset < 13;
  const int64_t axis = node.integer("axis", flattens ? 1 : -1);
  return [=](const Inputs& in) -> Values {
    const int64_t rank = in[0].rank();
    const int64_t first = normalize_axis(axis, rank);
    return {map_lines(in[0], first, flattens ? rank : first + 1, transform)};
  };
}

}  // namespace

std::vector<Operator> softmax_operators() {
  return {
      {"Softmax", along_rows<softmax_row>, Rounding::composite},
      {"LogSoftmax", along_rows<log_softmax_row>, Rounding::composite},
      {"Hardmax", along_rows<hardmax_row>, Rounding::discrete},
  };
}

}  // namespace onnxwhy
