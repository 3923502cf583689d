#pragma once

#include <string>
#include <vector>

#include "witness/runtime.h"

namespace onnxwhy {

inline constexpr const char* kCpuProvider = "CPUExecutionProvider";

/// Whether two spellings name one provider, as "cuda" and "CUDAExecutionProvider" do.
bool same_provider(const std::string& a, const std::string& b);

/// Whether a line of ONNX Runtime's log is one that the functions below read.
bool is_telling(std::string_view log_line);
/// Each optimizer that the log mentions, once, in the order of its first run.
std::vector<OptimizerRun> optimizers_in(const std::vector<std::string>& log);
/// What the log shows of nodes that fell back from `wanted` to the CPU; empty if none did.
std::string fallback_in(const std::vector<std::string>& log, const std::string& wanted);

}  // namespace onnxwhy
