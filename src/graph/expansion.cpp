// What a model's local functions would expand to, found without expanding them.

#include "graph/proto.h"
#include "support/error.h"
#include "support/limits.h"

namespace onnxwhy {
namespace {

class NodeCount {
 public:
  explicit NodeCount(const onnx::ModelProto& model) {
    for (const auto& function : model.functions())
      callees_[function_key(function.domain(), function.name(), function.overload())] = {&function};
  }

  int64_t of(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, int depth) {
    if (depth > limits().nesting) nested_too_deeply();
    int64_t total = 0;
    for (const auto& node : nodes) {
      int64_t more = 1 + of_callee(node, depth + 1);
      for (const auto& attribute : node.attribute()) {
        if (attribute.has_g()) more += of(attribute.g().node(), depth + 1);
      }
      total += more;
      if (total > limits().nodes) too_many_nodes();
    }
    return total;
  }

 private:
  struct Callee {
    const onnx::FunctionProto* function = nullptr;
    bool entered = false;
    std::optional<int64_t> nodes;
  };

  int64_t of_callee(const onnx::NodeProto& call, int depth) {
    if (callees_.empty()) return 0;
    const auto found = callees_.find(function_key(call.domain(), call.op_type(), call.overload()));
    if (found == callees_.end()) return 0;
    Callee& callee = found->second;
    if (callee.nodes) return *callee.nodes;
    if (std::exchange(callee.entered, true))
      fail("the function `{}` calls itself, which ONNX forbids", call.op_type());
    return callee.nodes.emplace(of(callee.function->node(), depth));
  }

  std::map<std::string, Callee> callees_;
};

}  // namespace

void nested_too_deeply() {
  fail<LimitExceeded>(
      "subgraphs and function calls nest deeper than the limit of {}; --max-nesting raises it",
      limits().nesting);
}

void too_many_nodes() {
  fail<LimitExceeded>("it expands to more than the limit of {} nodes; --max-nodes raises it",
                      limits().nodes);
}

void require_bounded_expansion(const onnx::ModelProto& model, const onnx::GraphProto& graph) {
  NodeCount(model).of(graph.node(), 1);
}

}  // namespace onnxwhy
