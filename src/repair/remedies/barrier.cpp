// An optimizer rewrites a pattern of nodes. A node that changes no value, on one edge of that
// pattern, ends the match. Which edge, and which node the runtime leaves in, is found by trying.

#include <array>

#include "repair/remedies/remedies.h"

namespace onnxwhy {
namespace {

struct Barrier {
  std::string_view name;
  bool (*fits)(DType type, int opset);
  std::string (*insert)(Editor&, const std::string& value);
};

const std::array<Barrier, 3> kBarriers{{
    {"a Sum of one operand", [](DType type, int) { return is_float(type); },
     [](Editor& editor, const std::string& value) { return editor.add("Sum", {value}); }},
    {"a Reshape to the same shape", [](DType, int opset) { return opset >= 5; },
     [](Editor& editor, const std::string& value) {
       return editor.add("Reshape", {value, editor.add("Shape", {value})});
     }},
    // Transposes and quantization are pushed through the others, but not through this.
    {"a sequence of one tensor", [](DType, int opset) { return opset >= 11; },
     [](Editor& editor, const std::string& value) {
       return editor.add("SequenceAt",
                         {editor.add("SequenceConstruct", {value}), editor.scalar(DType::i64, 0)});
     }},
}};

struct Edge {
  size_t reader;
  size_t slot;
  std::optional<size_t> maker;
  std::string kind;  ///< the same for the same edge of another layer
  int blamed_ends;
};

/// Those within the blamed group first. A barrier on a constant would be folded away.
std::vector<Edge> edges_of(const Bench& bench) {
  const std::vector<Node>& nodes = bench.graph().nodes;
  std::vector<Edge> edges;
  for (size_t reader = 0; reader < nodes.size(); ++reader) {
    for (size_t slot = 0; slot < nodes[reader].inputs.size(); ++slot) {
      const std::string& value = nodes[reader].inputs[slot];
      if (bench.type_of(value) == DType::undefined || bench.constant(value)) continue;
      const std::optional<size_t> maker = bench.inquiry().topology().producer(value);
      edges.push_back(
          {reader, slot, maker,
           fmt::format("{} {} {}", maker ? nodes[*maker].op_type : "", nodes[reader].op_type, slot),
           (bench.is_blamed(reader) ? 1 : 0) + (maker && bench.is_blamed(*maker) ? 1 : 0)});
    }
  }
  std::ranges::stable_sort(edges, std::greater<>(), &Edge::blamed_ends);
  return edges;
}

bool try_kinds(Bench& bench, const Barrier& form, const std::vector<Edge>& edges,
               const std::set<std::string>& kinds) {
  std::vector<Edit> edits;
  for (const Edge& edge : edges) {
    const Node& reader = bench.graph().nodes[edge.reader];
    if (!kinds.contains(edge.kind) || !form.fits(bench.type_of(reader.inputs[edge.slot]),
                                                 reader.domain.empty() ? reader.opset : 11))
      continue;
    edits.push_back({{edge.reader, edge.maker.value_or(edge.reader)}, [&](Editor& editor) {
                       std::string& input = editor.node(edge.reader).inputs[edge.slot];
                       input = form.insert(editor, input);
                     }});
  }
  return bench.try_edits(
      std::move(edits),
      {.change = fmt::format(
           "put {}, which changes no value but ends the runtime's rewrite, before", form.name)});
}

}  // namespace

bool barrier(Bench& bench) {
  if (bench.finding().cause == Cause::kernel) return false;
  const std::vector<Edge> edges = edges_of(bench);
  for (const Barrier& form : kBarriers) {
    std::set<std::string> tried;
    for (const Edge& edge : edges) {
      if (edge.blamed_ends > 0 && tried.insert(edge.kind).second &&
          try_kinds(bench, form, edges, {edge.kind}))
        return true;
    }
    if (tried.size() > 1 && try_kinds(bench, form, edges, tried)) return true;
  }
  return false;
}

}  // namespace onnxwhy
