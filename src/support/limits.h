#pragma once

#include <cstdint>

namespace onnxwhy {

/// Bounds that turn a hostile or broken file into a message. They lie above what real models need.
struct Limits {
  int64_t tensor_bytes = int64_t{16} << 30;     ///< --max-tensor-bytes
  int64_t expanded_bytes = int64_t{512} << 20;  ///< --max-expanded-bytes: of a far smaller file
  int64_t loop_iterations = 1'000'000;          ///< --max-loop-iterations
  int nesting = 32;                             ///< --max-nesting: subgraphs and function calls
};

/// Set once at start-up, before any work.
Limits& limits();

}  // namespace onnxwhy
