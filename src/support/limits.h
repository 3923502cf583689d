#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace onnxwhy {

/// Bounds that turn a hostile or broken file into a message. They lie above what real models need.
struct Limits {
  int64_t tensor_bytes = int64_t{16} << 30;     ///< --max-tensor-bytes
  int64_t memory_bytes = 0;                     ///< --max-memory-bytes: 0 asks the machine
  int64_t expanded_bytes = int64_t{512} << 20;  ///< --max-expanded-bytes: of a far smaller file
  int64_t loop_iterations = 1'000'000;          ///< --max-loop-iterations
  int64_t nodes = 2'000'000;                    ///< --max-nodes: with function calls inlined
  int64_t entries = 20'000;                     ///< --max-entries: names in one data file
  int nesting = 32;                             ///< --max-nesting: subgraphs, calls, containers
  std::vector<std::string> data_folders;        ///< --allow-data-in: beside the model's own
};

/// Set once at start-up, before any work.
Limits& limits();

}  // namespace onnxwhy
