#include "graph/rewrite.h"

#include <algorithm>
#include <queue>

#include "support/error.h"

namespace onnxwhy {
namespace {

using Names = std::unordered_set<std::string>;

template <class Change>
void change_subgraphs(Node& node, const Change& change) {
  for (auto& [key, attribute] : node.attributes) {
    if (auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute)) {
      auto copy = std::make_shared<Graph>(**body);
      change(*copy);
      *body = std::move(copy);
    }
  }
}

std::vector<std::string> names_of(const std::vector<ValueInfo>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const ValueInfo& value : values) names.push_back(value.name);
  return names;
}

/// Keeps the nodes that the outputs need, short of `boundary`, and returns every name in use.
Names keep_needed(Graph& graph, const Names& boundary) {
  const std::vector<std::string> outputs = names_of(graph.outputs);
  Names used(outputs.begin(), outputs.end());
  std::vector<Node> kept;
  for (const size_t index : Topology(graph).ancestors(outputs, boundary)) {
    kept.push_back(std::move(graph.nodes[index]));
    for (const std::string& name : kept.back().reads()) used.insert(name);
  }
  graph.nodes = std::move(kept);
  const auto dropped = [&](const std::string& name) {
    return !used.contains(name) || boundary.contains(name);
  };
  std::erase_if(graph.initializers, [&](const auto& entry) { return dropped(entry.first); });
  std::erase_if(graph.overridable, [&](const ValueInfo& info) { return dropped(info.name); });
  std::erase_if(graph.annotations, [&](const ValueInfo& info) { return dropped(info.name); });
  return used;
}

/// A subgraph may use names that it does not define; the node that holds it answers for those.
void sort_scope(Graph& graph, bool nested) {
  Names given;
  for (const ValueInfo& input : graph.inputs) {
    if (!given.insert(input.name).second) fail("the input `{}` is declared twice", input.name);
  }
  for (const auto& [name, tensor] : graph.initializers) given.insert(name);

  std::unordered_map<std::string, size_t> producers;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    change_subgraphs(graph.nodes[i], [](Graph& body) { sort_scope(body, true); });
    for (const std::string& name : graph.nodes[i].outputs) {
      if (!name.empty() && (given.contains(name) || !producers.emplace(name, i).second)) {
        fail("the value `{}` is defined twice", name);
      }
    }
  }
  const auto dangling = [&](const std::string& name) {
    return !nested && !given.contains(name) && !producers.contains(name);
  };
  for (const ValueInfo& output : graph.outputs) {
    if (dangling(output.name)) fail("nothing defines the output `{}`", output.name);
  }

  std::vector<std::vector<size_t>> followers(graph.nodes.size());
  std::vector<size_t> waiting(graph.nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : graph.nodes[i].reads()) {
      if (dangling(name)) {
        fail("the node `{}` reads `{}`, which nothing defines", graph.nodes[i].label(), name);
      }
      if (const auto found = producers.find(name); found != producers.end()) {
        followers[found->second].push_back(i);
        ++waiting[i];
      }
    }
    if (waiting[i] == 0) ready.push(i);
  }
  std::vector<Node> sorted;
  sorted.reserve(graph.nodes.size());
  while (!ready.empty()) {
    const size_t next = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.nodes[next]));
    for (const size_t follower : followers[next]) {
      if (--waiting[follower] == 0) ready.push(follower);
    }
  }
  for (size_t i = 0; i < waiting.size(); ++i) {
    if (waiting[i] > 0)
      fail("the graph has a cycle: the node `{}` can never run", graph.nodes[i].label());
  }
  graph.nodes = std::move(sorted);
}

}  // namespace

Topology::Topology(const Graph& graph) {
  for (const ValueInfo& input : graph.inputs) varying_.insert(input.name);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    bool varies = false;
    for (const std::string& name : reads_.emplace_back(graph.nodes[i].reads())) {
      std::vector<size_t>& readers = consumers_[name];
      if (readers.empty() || readers.back() != i) readers.push_back(i);
      varies = varies || varying_.contains(name);
    }
    for (const std::string& name : graph.nodes[i].outputs) {
      if (name.empty()) continue;
      producers_[name] = i;
      if (varies) varying_.insert(name);
    }
  }
}

std::optional<size_t> Topology::producer(const std::string& value) const {
  const auto found = producers_.find(value);
  return found == producers_.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<size_t>& Topology::consumers(const std::string& value) const {
  static const std::vector<size_t> none;
  const auto found = consumers_.find(value);
  return found == consumers_.end() ? none : found->second;
}

std::vector<size_t> Topology::ancestors(const std::vector<std::string>& values,
                                        const Names& boundary) const {
  std::set<size_t> found;
  std::vector<const std::string*> pending;
  pending.reserve(values.size());
  for (const std::string& value : values) pending.push_back(&value);
  while (!pending.empty()) {
    const std::string& value = *pending.back();
    pending.pop_back();
    const std::optional<size_t> node = boundary.contains(value) ? std::nullopt : producer(value);
    if (!node || !found.insert(*node).second) continue;
    for (const std::string& name : reads_[*node]) pending.push_back(&name);
  }
  return {found.begin(), found.end()};
}

ValueInfo info_of(const std::string& name, const Value& value, bool fixed_sizes) {
  ValueInfo info{.name = name, .kind = value.kind()};
  if (!value.is_tensor()) {
    const NamedTensors inner = flatten(name, value);
    if (!inner.empty()) info.type = inner.back().tensor.type();
    return info;
  }
  info.type = value.tensor().type();
  std::vector<Dimension> axes;
  for (const int64_t size : value.tensor().shape())
    axes.push_back({.size = fixed_sizes ? size : -1});
  info.shape = std::move(axes);
  return info;
}

Model expose(const Model& model, const std::vector<ValueInfo>& values) {
  Model exposed = model;
  const std::vector<std::string> outputs = names_of(model.graph.outputs);
  Names present(outputs.begin(), outputs.end());
  for (const ValueInfo& value : values) {
    if (present.insert(value.name).second) exposed.graph.outputs.push_back(value);
  }
  return exposed;
}

Model cut(const Model& model, const std::vector<ValueInfo>& inputs,
          const std::vector<ValueInfo>& outputs) {
  Model part = model;
  Graph& graph = part.graph;
  const std::vector<std::string> fed = names_of(inputs);
  const Names boundary(fed.begin(), fed.end());
  graph.outputs = outputs;
  const Names used = keep_needed(graph, boundary);
  std::erase_if(graph.inputs, [&](const ValueInfo& info) { return boundary.contains(info.name); });
  graph.inputs.insert(graph.inputs.end(), inputs.begin(), inputs.end());
  std::erase_if(graph.inputs, [&](const ValueInfo& info) { return !used.contains(info.name); });
  // A node that stays for one output may have another that is now fed.
  for (Node& node : graph.nodes) {
    for (std::string& name : node.outputs) {
      if (boundary.contains(name)) name += "/replaced";
    }
  }
  return part;
}

void sort_nodes(Graph& graph) { sort_scope(graph, false); }

void remove_unused(Graph& graph) { keep_needed(graph, {}); }

void rename_values(Graph& graph, const std::map<std::string, std::string>& names) {
  const auto rename = [&](std::string& name) {
    if (const auto found = names.find(name); found != names.end()) name = found->second;
  };
  for (auto* infos : {&graph.inputs, &graph.outputs, &graph.overridable, &graph.annotations}) {
    for (ValueInfo& info : *infos) rename(info.name);
  }
  std::map<std::string, Tensor> initializers;
  for (const auto& [old_name, tensor] : graph.initializers) {
    std::string name = old_name;
    rename(name);
    initializers[name] = tensor;
  }
  graph.initializers = std::move(initializers);
  for (Node& node : graph.nodes) {
    std::ranges::for_each(node.inputs, rename);
    std::ranges::for_each(node.outputs, rename);
    change_subgraphs(node, [&](Graph& body) { rename_values(body, names); });
  }
}

std::optional<Tensor> constant_named(const Graph& graph, const Topology& topology,
                                     const std::string& value) {
  if (const auto found = graph.initializers.find(value); found != graph.initializers.end()) {
    return found->second;
  }
  const std::optional<size_t> index = topology.producer(value);
  if (!index || !graph.nodes[*index].is("Constant")) return std::nullopt;
  const Node& node = graph.nodes[*index];
  if (node.has("value")) return node.tensor("value");
  if (node.has("value_float")) return Tensor::of_reals(DType::f32, {}, {node.real("value_float")});
  if (node.has("value_int"))
    return Tensor::of_integers(DType::i64, {}, {node.integer("value_int")});
  if (node.has("value_floats")) {
    const std::vector<double> values = node.reals("value_floats");
    return Tensor::of_reals(DType::f32, {std::ssize(values)}, values);
  }
  if (!node.has("value_ints")) return std::nullopt;
  const std::vector<int64_t> values = node.integers("value_ints");
  return Tensor::of_integers(DType::i64, {std::ssize(values)}, values);
}

}  // namespace onnxwhy
