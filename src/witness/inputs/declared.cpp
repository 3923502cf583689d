#include "witness/inputs/declared.h"

#include <set>

#include "support/names.h"

namespace onnxwhy {
namespace {

std::string as_identifier(std::string name) {
  for (char& letter : name) {
    if (std::ispunct(static_cast<unsigned char>(letter)) != 0) letter = '_';
  }
  return name;
}

const ValueInfo* input_spelled_like(const Graph& graph, const std::string& name) {
  if (const ValueInfo* exact = input_named(graph, name)) return exact;
  const ValueInfo* found = nullptr;
  for (const ValueInfo& input : graph.inputs) {
    if (as_identifier(input.name) != as_identifier(name)) continue;
    if (found != nullptr) return nullptr;
    found = &input;
  }
  return found;
}

}  // namespace

const ValueInfo* input_named(const Graph& graph, const std::string& name) {
  for (const auto* inputs : {&graph.inputs, &graph.overridable}) {
    for (const ValueInfo& input : *inputs) {
      if (input.name == name) return &input;
    }
  }
  return nullptr;
}

std::vector<std::string> input_names(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.inputs.size());
  for (const ValueInfo& input : graph.inputs) names.push_back(input.name);
  return names;
}

std::vector<const ValueInfo*> match_inputs(const Graph& graph,
                                           const std::vector<std::string>& names) {
  std::vector<const ValueInfo*> matches(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) matches[i] = input_spelled_like(graph, names[i]);
  }
  const std::set<const ValueInfo*> taken(matches.begin(), matches.end());
  size_t next = 0;
  for (const ValueInfo& input : graph.inputs) {
    if (input.kind != Value::Kind::tensor || taken.contains(&input)) continue;
    while (next < names.size() && !names[next].empty()) ++next;
    if (next < names.size()) matches[next++] = &input;
  }
  return matches;
}

bool shape_fits(const ValueInfo& declared, const Shape& shape) {
  return !declared.shape ||
         std::equal(declared.shape->begin(), declared.shape->end(), shape.begin(), shape.end(),
                    [](const Dimension& axis, int64_t size) {
                      return !axis.fixed() || axis.size == size;
                    });
}

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  return mentions_any(lowercase(name), words);
}

}  // namespace onnxwhy
