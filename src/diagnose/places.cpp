#include "diagnose/places.h"

#include "graph/origin.h"
#include "support/error.h"
#include "tensor/pattern.h"

namespace onnxwhy {
namespace {

/// One fused group. Blaming more locates nothing.
constexpr size_t kMostNames = 12;

}  // namespace

Place place_of_nodes(const Graph& graph, const std::vector<size_t>& nodes) {
  Place place;
  const auto add = [&](const std::string& name) {
    if (place.nodes.size() < kMostNames &&
        std::ranges::find(place.nodes, name) == place.nodes.end()) {
      place.nodes.push_back(name);
    }
  };
  for (const size_t index : nodes) add(graph.nodes[index].label());
  for (const std::string_view key : {kInnerNodeKey, kOuterNodeKey}) {
    for (const size_t index : nodes) {
      const auto& metadata = graph.nodes[index].metadata;
      if (const auto found = metadata.find(std::string(key)); found != metadata.end())
        add(found->second);
    }
  }
  return place;
}

Place at_site(Place place, const Site& site) {
  place.module = site.module;
  place.file = site.file;
  place.line = site.line;
  place.function = site.function;
  place.code = site.code;
  return place;
}

std::string describe(const Node& node) {
  return fmt::format("`{}` ({})", node.label(), node.op_type);
}

std::string describe_pattern(const Tensor& expected, const Tensor& actual, double tolerance) {
  if (!expected.defined() || !actual.defined() || expected.type() == DType::string ||
      actual.type() == DType::string)
    return "";
  const std::optional<Pattern> pattern = find_pattern(expected, actual, tolerance);
  return pattern ? pattern->description : "";
}

}  // namespace onnxwhy
