// Pairs of operators whose inner value leaves its type's range, or loses its digits, though the
// result is ordinary.

#include <array>

#include "repair/remedies/remedies.h"

namespace onnxwhy {
namespace {

const Node& at(const Bench& bench, size_t index) { return bench.graph().nodes[index]; }

/// The maker of the first operand, if node `index` is an `outer` and that is an `inner`.
std::optional<size_t> nested(const Bench& bench, size_t index, std::string_view outer,
                             std::string_view inner) {
  const Node& node = at(bench, index);
  return node.is(outer) ? bench.made_by(node.inputs.at(0), inner) : std::nullopt;
}

std::optional<Edit> log_of_sigmoid(const Bench& bench, size_t index) {
  const auto sigmoid = nested(bench, index, "Log", "Sigmoid");
  if (!sigmoid) return std::nullopt;
  return Edit{{index, *sigmoid}, [index, x = at(bench, *sigmoid).inputs.at(0)](Editor& editor) {
                const std::string softplus = editor.add("Softplus", {editor.add("Neg", {x})});
                editor.replace(index, editor.add("Neg", {softplus}));
              }};
}

std::optional<Edit> log_of_softmax(const Bench& bench, size_t index) {
  const auto softmax = nested(bench, index, "Log", "Softmax");
  if (!softmax) return std::nullopt;
  return Edit{{index, *softmax}, [index, inner = &at(bench, *softmax)](Editor& editor) {
                editor.replace(index, editor.add("LogSoftmax", inner->inputs, inner->attributes));
              }};
}

std::optional<Edit> log_of_one_plus_exp(const Bench& bench, size_t index) {
  const auto sum = nested(bench, index, "Log", "Add");
  for (size_t side = 0; sum && side < 2; ++side) {
    const auto exp = bench.made_by(at(bench, *sum).inputs.at(side), "Exp");
    const auto one = bench.constant(at(bench, *sum).inputs.at(1 - side));
    if (!exp || !one || one->size() != 1 || one->real() != 1) continue;
    return Edit{{index, *sum, *exp}, [index, x = at(bench, *exp).inputs](Editor& editor) {
                  editor.replace(index, editor.add("Softplus", x));
                }};
  }
  return std::nullopt;
}

std::optional<Edit> log_of_sum_of_exp(const Bench& bench, size_t index) {
  const auto sum = nested(bench, index, "Log", "ReduceSum");
  const auto exp = sum ? nested(bench, *sum, "ReduceSum", "Exp") : std::nullopt;
  if (!exp) return std::nullopt;
  Node keeping = at(bench, *sum);
  keeping.attributes.erase("keepdims");
  const std::optional<Shape> axes = bench.kept_axes(keeping);
  if (!axes) return std::nullopt;
  return Edit{{index, *sum, *exp},
              [&bench, index, sum = *sum, exp = *exp, axes = *axes](Editor& editor) {
                const std::string& x = at(bench, exp).inputs.at(0);
                const std::string peak = editor.reduce("ReduceMax", x, axes);
                const auto summed = [&](const std::string& value) {
                  std::vector<std::string> inputs = at(bench, sum).inputs;
                  inputs[0] = value;
                  return editor.add("ReduceSum", inputs, at(bench, sum).attributes);
                };
                const std::string rest =
                    editor.add("Log", {summed(editor.add("Exp", {editor.add("Sub", {x, peak})}))});
                // Summing over axes of size 1 gives the peak the result's shape.
                editor.replace(index, editor.add("Add", {summed(peak), rest}));
              }};
}

std::optional<Edit> exp_over_its_sum(const Bench& bench, size_t index) {
  const auto exp = nested(bench, index, "Div", "Exp");
  const auto sum = exp ? bench.made_by(at(bench, index).inputs.at(1), "ReduceSum") : std::nullopt;
  if (!sum || nested(bench, *sum, "ReduceSum", "Exp") != exp) return std::nullopt;
  const std::optional<Shape> axes = bench.kept_axes(at(bench, *sum));
  if (!axes) return std::nullopt;
  return Edit{
      {index, *sum, *exp}, [index, axes = *axes, x = at(bench, *exp).inputs.at(0)](Editor& editor) {
        const std::string terms =
            editor.add("Exp", {editor.add("Sub", {x, editor.reduce("ReduceMax", x, axes)})});
        editor.node(index).inputs = {terms, editor.reduce("ReduceSum", terms, axes)};
      }};
}

struct Form {
  std::optional<Edit> (*match)(const Bench&, size_t);
  const char* change;
  const char* in_model;
};

constexpr std::array<Form, 5> kForms{{
    {log_of_sigmoid, "computed log(sigmoid(x)) as -softplus(-x) at", "F.logsigmoid(x)"},
    {log_of_softmax, "computed log(softmax(x)) in one step at", "F.log_softmax(x, dim)"},
    {log_of_one_plus_exp, "computed log(1 + exp(x)) as softplus(x) at", "F.softplus(x)"},
    {log_of_sum_of_exp, "took the maximum out of log(sum(exp(x))) at", "torch.logsumexp(x, dim)"},
    {exp_over_its_sum, "took the maximum out of exp(x) / sum(exp(x)) at", "F.softmax(x, dim)"},
}};

}  // namespace

bool stable_form(Bench& bench) {
  return std::ranges::any_of(kForms, [&](const Form& form) {
    return bench.try_on_nodes(
        [&](size_t index) { return form.match(bench, index); },
        {.change = form.change, .in_model = fmt::format("it uses {} here", form.in_model)});
  });
}

}  // namespace onnxwhy
