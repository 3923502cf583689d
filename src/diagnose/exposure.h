#pragma once

#include "diagnose/investigation.h"

namespace onnxwhy {

inline int64_t bytes_of(const ValueInfo& info) {
  int64_t bytes = size_of(info.type);
  for (const Dimension& axis : info.shape.value_or(std::vector<Dimension>{}))
    bytes *= std::max<int64_t>(axis.size, 0);
  return bytes;
}

/// Constants are folded when the file is loaded; exposing them would copy the weights.
inline bool worth_exposing(const Investigation& inquiry, const Node& node, const ValueInfo& info) {
  constexpr int64_t kMostConstantBytes = 1 << 20;
  return info.kind == Value::Kind::tensor && !node.is("Constant") &&
         (!inquiry.topology().is_constant(info.name) || bytes_of(info) <= kMostConstantBytes);
}

}  // namespace onnxwhy
