#include "witness/ort/providers.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/names.h"

namespace onnxwhy {
namespace {

constexpr std::string_view kTransformer = "GraphTransformer ";
constexpr std::string_view kModified = " modified: ";
constexpr std::string_view kPlaced = "placed on [";

std::string short_name(std::string name) {
  name = lowercase(name);
  name = name.substr(0, name.find("executionprovider"));
  return name == "trt" ? "tensorrt" : name;
}

/// What stands in `line` between `before` and `after`; empty unless both do.
std::string_view between(std::string_view line, std::string_view before, std::string_view after) {
  const size_t start = line.find(before);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + before.size());
  const size_t end = line.find(after);
  return end == std::string_view::npos ? std::string_view() : line.substr(0, end);
}

}  // namespace

bool same_provider(const std::string& a, const std::string& b) {
  return short_name(a) == short_name(b);
}

bool is_telling(std::string_view log_line) {
  return !between(log_line, kTransformer, kModified).empty() ||
         !between(log_line, kPlaced, "]").empty();
}

std::vector<OptimizerRun> optimizers_in(const std::vector<std::string>& log) {
  std::vector<OptimizerRun> runs;
  for (const std::string& line : log) {
    const std::string name(between(line, kTransformer, kModified));
    if (name.empty()) continue;
    auto run = std::find_if(runs.begin(), runs.end(), [&](auto& r) { return r.name == name; });
    if (run == runs.end()) run = runs.insert(run, {name});
    run->modified |= between(line, kModified, " ") == "1";
  }
  return runs;
}

std::string fallback_in(const std::vector<std::string>& log, const std::string& wanted) {
  std::string on_cpu;
  bool elsewhere = false;
  for (const std::string& line : log) {
    const std::string_view provider = between(line, kPlaced, "]");
    if (provider == kCpuProvider) {
      on_cpu = line.substr(line.rfind(' ') + 1);  // "... Number of nodes: 7"
    } else if (!provider.empty()) {
      elsewhere = true;
    }
  }
  if (on_cpu.empty()) return {};
  if (elsewhere) return fmt::format("{} left {} of the nodes to the CPU", wanted, on_cpu);
  return fmt::format("{} took none of the nodes: onnxruntime fell back to the CPU", wanted);
}

}  // namespace onnxwhy
