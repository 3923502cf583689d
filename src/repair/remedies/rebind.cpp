// Inputs and outputs, given the names and places that the model has for them.

#include "repair/remedies/remedies.h"
#include "support/text.h"

namespace onnxwhy {
namespace {

using Names = std::vector<std::string>;

std::string list_of(const std::vector<ValueInfo>& values) {
  Names names;
  for (const ValueInfo& value : values) names.push_back(value.name);
  return "(" + join(names, ", ") + ")";
}

/// The position in `places` that holds the number `place`, if one does.
std::optional<size_t> holder_of(const Names& places, size_t place) {
  const auto found = std::ranges::find(places, std::to_string(place));
  return found == places.end() ? std::nullopt : std::optional<size_t>(found - places.begin());
}

/// A name changes only where it misleads: callers may know the others.
std::string rebind_inputs(const Bench& bench, Graph& graph) {
  const std::vector<Argument> arguments = bench.bound().arguments;
  const Names places = bench.detail("arguments");
  const Names right_names = bench.detail("input names");
  std::map<std::string, std::string> names;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::string& name = graph.inputs[i].name;
    if (name != right_names.at(i) && std::ranges::count(arguments, name, &Argument::name) > 0)
      names[name] = right_names[i];
  }
  rename_values(graph, names);

  std::vector<ValueInfo> inputs;
  for (size_t place = 0; place < arguments.size(); ++place) {
    const std::optional<size_t> input = holder_of(places, place);
    // An argument that the exporter dropped comes back unused, to hold its place.
    inputs.push_back(input ? graph.inputs.at(*input)
                           : info_of(arguments[place].name, arguments[place].tensor, false));
  }
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i].empty())
      inputs.insert(inputs.begin() + std::min<int64_t>(static_cast<int64_t>(i), std::ssize(inputs)),
                    graph.inputs.at(i));
  }
  graph.inputs = std::move(inputs);
  return fmt::format("{} the inputs, which are now {} as the model takes them",
                     names.empty() ? "reordered" : "renamed", list_of(graph.inputs));
}

std::string rebind_outputs(const Bench& bench, Graph& graph) {
  const Names places = bench.detail("source outputs");
  const Names right_names = bench.detail("output names");
  const size_t count = graph.outputs.size();
  if (places.size() != count) fail("an output is no plain tensor");
  std::map<std::string, std::string> names;
  for (size_t i = 0; i < count; ++i) {
    if (graph.outputs[i].name != right_names.at(i)) names[graph.outputs[i].name] = right_names[i];
  }
  rename_values(graph, names);
  std::vector<ValueInfo> outputs;
  for (size_t place = 0; place < count; ++place) {
    const std::optional<size_t> output = holder_of(places, place);
    if (!output) fail("the file does not have the outputs that the model returns");
    outputs.push_back(graph.outputs[*output]);
  }
  graph.outputs = std::move(outputs);
  return fmt::format("{} the outputs, which are now {} as the model returns them",
                     names.empty() ? "reordered" : "renamed", list_of(graph.outputs));
}

}  // namespace

bool rebind(Bench& bench) {
  Model model = bench.inquiry().model();
  const std::string change = bench.finding().cause == Cause::input_binding
                                 ? rebind_inputs(bench, model.graph)
                                 : rebind_outputs(bench, model.graph);
  return bench.offer(
      {.model = std::move(model), .wording = {.change = change}, .kind = Candidate::Kind::rebound});
}

}  // namespace onnxwhy
