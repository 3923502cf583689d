#include "witness/recording/source_run.h"

#include <array>

#include "witness/remote_source.h"

namespace onnxwhy {
namespace {

constexpr std::array kOrigins{"computed", "argument",  "parameter",
                              "buffer",   "attribute", "foreign"};
constexpr std::array kStepKinds{"compute", "view", "write", "alias_write"};
constexpr std::array kEscapeKinds{"truth", "value", "size"};

Json index_or_null(int index) { return index < 0 ? Json() : Json(index); }

Json list_of(const std::vector<int>& indices) {
  return std::vector<int64_t>(indices.begin(), indices.end());
}

Json put_site(const Site& site) {
  return Json::object({{"file", site.file},
                       {"line", site.line},
                       {"function", site.function},
                       {"code", site.code},
                       {"module", site.module}});
}

Json put_argument(Message& message, const Argument& argument, const Json& tensors_before = {}) {
  return Json::object({{"name", argument.name},
                       {"by_name", argument.by_name},
                       {"tensor", message.put(argument.tensor)},
                       {"tensors_before", tensors_before}});
}

Json put_step(const TraceStep& step) {
  return Json::object({{"kind", kStepKinds.at(static_cast<size_t>(step.kind))},
                       {"op", step.op},
                       {"call", step.call},
                       {"arguments", step.arguments},
                       {"inputs", list_of(step.inputs)},
                       {"outputs", list_of(step.outputs)},
                       {"site", index_or_null(step.site)},
                       {"random", step.random}});
}

Json put_trace(Message& message, const Trace& trace) {
  if (trace.outputs.empty()) return {};
  std::vector<Json> sites;
  std::vector<Json> snapshots;
  std::vector<Json> values;
  std::vector<Json> steps;
  std::vector<Json> escapes;
  std::vector<int> lines;
  // Views of one tensor share its memory, and so its snapshot.
  std::map<std::tuple<const void*, int64_t, DType>, int> known;
  for (const TraceValue& value : trace.values) {
    const Tensor& tensor = value.tensor;
    int snapshot = -1;
    if (tensor.defined() && tensor.type() != DType::string) {
      const auto [entry, fresh] = known.try_emplace(
          {tensor.bytes().data.data(), tensor.size(), tensor.type()}, std::ssize(snapshots));
      if (fresh) snapshots.push_back(Json::object({{"tensor", message.put(tensor)}}));
      snapshot = entry->second;
    }
    values.push_back(Json::object({{"origin", kOrigins.at(static_cast<size_t>(value.origin))},
                                   {"name", value.name},
                                   {"site", index_or_null(value.site)},
                                   {"snapshot", index_or_null(snapshot)},
                                   {"shape", tensor.shape()}}));
  }
  std::ranges::transform(trace.sites, std::back_inserter(sites), put_site);
  std::ranges::transform(trace.steps, std::back_inserter(steps), put_step);
  std::ranges::transform(trace.escapes, std::back_inserter(escapes), [](const Escape& escape) {
    return Json::object({{"kind", kEscapeKinds.at(static_cast<size_t>(escape.kind))},
                         {"how", escape.how},
                         {"value", escape.value},
                         {"site", escape.site},
                         {"before_step", escape.before_step}});
  });
  for (const LineEvent& line : trace.lines)
    lines.insert(lines.end(), {line.site, line.before_step});
  return Json::object({{"sites", sites},
                       {"snapshots", snapshots},
                       {"values", values},
                       {"steps", steps},
                       {"outputs", list_of(trace.outputs)},
                       {"escapes", escapes},
                       {"lines", list_of(lines)}});
}

Json put_run(Message& message, const SourceResult& run) {
  std::vector<Json> outputs;
  std::vector<Json> changed;
  for (const auto& [name, tensor] : run.outputs)
    outputs.push_back(Json::object({{"name", name}, {"tensor", message.put(tensor)}}));
  for (const auto& [name, module, site] : run.changed)
    changed.push_back(Json::object({{"name", name}, {"module", module}, {"site", put_site(site)}}));
  return Json::object({{"raised", run.error},
                       {"raised_at", put_site(run.error_site)},
                       {"outputs", outputs},
                       {"changed", changed},
                       {"drew_random", run.drew_random},
                       {"trace", put_trace(message, run.trace)}});
}

/// Walks along a trace end only if every value is made once, and before it is read.
void validate_flow(const Trace& trace) {
  std::vector<bool> seen(trace.values.size());
  for (const TraceStep& step : trace.steps) {
    if (step.outputs.empty()) fail("a step of the trace has no result");
    for (const int id : step.inputs) seen[id] = true;
    for (const int id : step.outputs) {
      if (seen[id]) fail("value {} of the trace is made twice, or after it is read", id);
      seen[id] = true;
    }
    if (step.op.find("batch_norm") == std::string::npos) continue;
    // Folding it reads its vectors side by side.
    const auto size = [&](int id) { return trace.values[id].tensor.size(); };
    if (step.inputs.empty() || std::any_of(step.inputs.begin() + 1, step.inputs.end(), [&](int id) {
          return size(id) == 0 || size(id) != size(step.inputs.back());
        })) {
      fail("a batch_norm step of the trace has vectors of unequal sizes");
    }
  }
}

SourceResult decode_run(const Message& message, const Json& json) {
  WeightCache cache;
  SourceResult run = decode_source_result({json, message.blobs}, cache);
  validate_flow(run.trace);
  return run;
}

}  // namespace

Json put_source(Message& message, const RecordedSource& source) {
  const SourceInfo& info = source.info;
  std::vector<Json> modules;
  std::vector<Json> scalars;
  std::vector<Json> arguments;
  for (const auto& [name, type, training] : info.modules)
    modules.push_back(Json::object({{"name", name}, {"type", type}, {"training", training}}));
  for (const auto& [argument, tensors_before] : info.scalars)
    scalars.push_back(put_argument(message, argument, tensors_before));
  for (const Argument& argument : source.arguments)
    arguments.push_back(put_argument(message, argument));
  return Json::object(
      {{"name", info.name},
       {"parameters", info.parameters},
       {"modules", modules},
       {"entry", put_site(info.entry)},
       {"environment", info.environment},
       {"scalars", scalars},
       {"arguments", arguments},
       {"run", put_run(message, source.run)},
       {"eval_run", source.eval_run ? put_run(message, *source.eval_run) : Json()}});
}

RecordedSource decode_recorded_source(const Message& message, const Json& json) {
  RecordedSource source{.info = decode_source_info({json, message.blobs}),
                        .run = decode_run(message, json["run"])};
  if (!json["eval_run"].is_null()) source.eval_run = decode_run(message, json["eval_run"]);
  for (const Json& item : json["arguments"].items())
    source.arguments.push_back(decode_argument(message, item));
  for (const ScalarArgument& scalar : source.info.scalars) {
    if (scalar.tensors_before < 0 || scalar.tensors_before > std::ssize(source.arguments))
      fail("a number stands after {} of {} tensors", scalar.tensors_before,
           source.arguments.size());
  }
  return source;
}

}  // namespace onnxwhy
