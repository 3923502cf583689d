#pragma once

#include <string_view>

namespace onnxwhy {

/// Metadata of a node that was lifted out of a local function or a subgraph: its own label there,
/// and the label of the main graph's node that held it.
inline constexpr std::string_view kInnerNodeKey = "onnxwhy.inner";
inline constexpr std::string_view kOuterNodeKey = "onnxwhy.outer";

}  // namespace onnxwhy
