// An operator from simpler ones, which other kernels compute: by an identity of ours, or else by
// the specification's own definition.

#include "graph/schema.h"
#include "repair/remedies/remedies.h"

namespace onnxwhy {
namespace {

/// Writes the formulas for one node.
class Formula {
 public:
  Formula(const Bench& bench, Editor& editor, const Node& node)
      : bench_(bench), editor_(editor), node_(node), x_(node.inputs.at(0)) {}

  std::string sigmoid() { return logistic(x_); }
  std::string tanh() {
    return op("Sub", {op("Mul", {logistic(op("Add", {x_, x_})), number(2)}), number(1)});
  }
  std::string subtraction() { return op("Add", {x_, op("Neg", {input(1)})}); }
  std::string addition() { return op("Sub", {x_, op("Neg", {input(1)})}); }
  std::string division() { return op("Mul", {x_, op("Reciprocal", {input(1)})}); }
  std::string reciprocal() { return op("Div", {number(1), x_}); }
  std::string root() { return op("Pow", {x_, number(0.5)}); }
  std::string relu() { return op("Max", {x_, number(0)}); }
  std::string leaky_relu() {
    return op("Add", {op("Max", {x_, number(0)}),
                      op("Mul", {op("Min", {x_, number(0)}), number(node_.real("alpha", 0.01F))})});
  }

  std::string softmax() {
    // Before opset 13 the axes from `axis` on were taken together.
    const bool flattens = node_.opset < 13;
    const int64_t axis = node_.integer("axis", flattens ? 1 : -1);
    const int64_t first = axis < 0 ? axis + rank() : axis;
    const Shape axes = flattens ? axes_from(first) : Shape{first};
    const std::string shifted = op("Sub", {x_, editor_.reduce("ReduceMax", x_, axes)});
    const std::string terms = op("Exp", {shifted});
    const std::string total = editor_.reduce("ReduceSum", terms, axes);
    return node_.is("Softmax") ? op("Div", {terms, total})
                               : op("Sub", {shifted, op("Log", {total})});
  }

  std::string gemm() {
    const auto operand = [&](size_t slot, std::string_view transposed) {
      return node_.flag(transposed) ? op("Transpose", {input(slot)}) : input(slot);
    };
    const auto scaled = [&](const std::string& value, std::string_view factor) {
      const double by = node_.real(factor, 1.0F);
      return by == 1 ? value : op("Mul", {value, number(by)});
    };
    // The Sum keeps the runtime from making a Gemm of these again.
    const std::string product =
        op("Sum", {op("MatMul", {operand(0, "transA"), operand(1, "transB")})});
    const std::string result = scaled(product, "alpha");
    return input(2).empty() ? result : op("Add", {result, scaled(input(2), "beta")});
  }

  std::string global_average() { return editor_.reduce("ReduceMean", x_, axes_from(2)); }

  std::string batch_norm() {
    const std::string centered = op("Sub", {x_, per_channel(3)});
    return op("Add", {op("Mul", {over_deviation(centered, per_channel(4)), per_channel(1)}),
                      per_channel(2)});
  }
  std::string instance_norm() {
    return op("Add", {op("Mul", {standardized(axes_from(2)), per_channel(1)}), per_channel(2)});
  }
  /// The specification's body takes the variance in one pass, which cancels.
  std::string layer_norm() {
    const int64_t axis = node_.integer("axis", -1);
    const std::string scaled =
        op("Mul", {standardized(axes_from(axis < 0 ? axis + rank() : axis)), input(1)});
    return input(2).empty() ? scaled : op("Add", {scaled, input(2)});
  }

 private:
  std::string op(const std::string& op_type, std::vector<std::string> inputs) {
    return editor_.add(op_type, std::move(inputs));
  }
  std::string number(double value) { return editor_.scalar(bench_.type_of(x_), value); }
  std::string input(size_t slot) const {
    return slot < node_.inputs.size() ? node_.inputs[slot] : "";
  }
  int64_t rank() const { return std::ssize(bench_.shape_of(x_)); }
  Shape axes_from(int64_t first) const {
    Shape axes;
    for (int64_t axis = first; axis < rank(); ++axis) axes.push_back(axis);
    return axes;
  }
  /// Right to a rounding in relative terms, however small the result.
  std::string logistic(const std::string& value) {
    return op("Reciprocal", {op("Add", {op("Exp", {op("Neg", {value})}), number(1)})});
  }
  std::string per_channel(size_t slot) {
    Shape shape(std::max<int64_t>(rank() - 1, 1), 1);
    shape[0] = -1;
    return op("Reshape", {input(slot), editor_.integers(shape)});
  }
  std::string over_deviation(const std::string& value, const std::string& variance) {
    const std::string guarded = op("Add", {variance, number(node_.real("epsilon", 1e-5F))});
    return op("Div", {value, op("Sqrt", {guarded})});
  }
  std::string standardized(const Shape& axes) {
    const std::string centered = op("Sub", {x_, editor_.reduce("ReduceMean", x_, axes)});
    return over_deviation(centered,
                          editor_.reduce("ReduceMean", op("Mul", {centered, centered}), axes));
  }

  const Bench& bench_;
  Editor& editor_;
  const Node& node_;
  const std::string& x_;
};

const std::map<std::string_view, std::string (Formula::*)()>& identities() {
  static const std::map<std::string_view, std::string (Formula::*)()> table{
      {"Add", &Formula::addition},
      {"BatchNormalization", &Formula::batch_norm},
      {"Div", &Formula::division},
      {"Gemm", &Formula::gemm},
      {"GlobalAveragePool", &Formula::global_average},
      {"InstanceNormalization", &Formula::instance_norm},
      {"LayerNormalization", &Formula::layer_norm},
      {"LeakyRelu", &Formula::leaky_relu},
      {"LogSoftmax", &Formula::softmax},
      {"Reciprocal", &Formula::reciprocal},
      {"Relu", &Formula::relu},
      {"Sigmoid", &Formula::sigmoid},
      {"Softmax", &Formula::softmax},
      {"Sqrt", &Formula::root},
      {"Sub", &Formula::subtraction},
      {"Tanh", &Formula::tanh},
  };
  return table;
}

void expand_body(const Bench& bench, Editor& editor, size_t index) {
  const Node& node = bench.graph().nodes[index];
  Values like;
  for (const std::string& name : node.inputs) {
    like.push_back(name.empty() ? Value()
                                : Tensor::filled(bench.type_of(name), bench.shape_of(name), 0));
  }
  std::optional<Graph> body = function_body(node, like);
  if (!body) fail("the specification does not define `{}` for these inputs", node.label());

  std::map<std::string, std::string> names;
  auto formal = body->inputs.begin();
  for (const std::string& name : node.inputs) {
    if (!name.empty() && formal != body->inputs.end()) names[(formal++)->name] = name;
  }
  for (Node& inner : body->nodes) {
    inner.name = editor.fresh(inner.op_type);
    for (const std::string& name : inner.outputs) {
      if (!name.empty()) names[name] = editor.fresh(name);
    }
  }
  rename_values(*body, names);
  for (Node& inner : body->nodes) editor.add(std::move(inner));
  auto result = body->outputs.begin();
  for (size_t output = 0; output < node.outputs.size(); ++output) {
    if (!node.outputs[output].empty() && result != body->outputs.end())
      editor.replace(index, editor.add("Identity", {(result++)->name}), output);
  }
}

}  // namespace

bool decompose(Bench& bench) {
  // No identity helps a sum that is too long or a value that is too large.
  if (stage_of(bench.finding().cause) == Stage::numerics &&
      bench.finding().cause != Cause::ill_conditioned)
    return false;
  const std::vector<Node>& nodes = bench.graph().nodes;
  std::set<std::string> tried;
  for (const size_t suspect : bench.blamed()) {
    const std::string& op_type = nodes[suspect].op_type;
    if (!nodes[suspect].domain.empty() || !tried.insert(op_type).second) continue;
    const auto attempt = [&](const std::function<void(Editor&, size_t)>& write, const char* how) {
      const auto plan = [&](size_t index) -> std::optional<Edit> {
        if (!nodes[index].is(op_type) || !is_float(bench.type_of(nodes[index].outputs.at(0))))
          return std::nullopt;
        return Edit{{index}, [&write, index](Editor& editor) { write(editor, index); }};
      };
      return bench.try_on_nodes(plan, {.change = fmt::format("computed {} {} at", op_type, how)});
    };
    const auto identity = identities().find(op_type);
    const auto by_identity = [&](Editor& editor, size_t index) {
      editor.replace(index, (Formula(bench, editor, nodes[index]).*identity->second)());
    };
    const auto by_body = [&](Editor& editor, size_t index) { expand_body(bench, editor, index); };
    if ((identity != identities().end() && attempt(by_identity, "from simpler operators")) ||
        (has_function_body(nodes[suspect]) && attempt(by_body, "as the specification defines it")))
      return true;
  }
  return false;
}

}  // namespace onnxwhy
