#include "reference/contrib/contrib.h"

#include "reference/machinery/broadcast.h"
#include "reference/registry.h"

namespace onnxwhy {

void expect_shape(std::string_view role, const Tensor& tensor, const Shape& shape) {
  const auto fits = [](int64_t expected, int64_t size) { return expected < 0 || expected == size; };
  if (std::equal(shape.begin(), shape.end(), tensor.shape().begin(), tensor.shape().end(), fits)) {
    return;
  }
  std::string sizes;
  for (const int64_t size : shape) {
    sizes += (sizes.empty() ? "" : ", ") + (size < 0 ? "?" : std::to_string(size));
  }
  fail("{} must have shape [{}], but it is {}", role, sizes, describe(tensor));
}

Tensor add_into(const Tensor& x, const Tensor& addend) {
  if (!addend.defined()) return x;
  return {x.type(), x.shape(),
          broadcast_map<double, double, double>(x.shape(), x.reals(), x.shape(), addend.reals(),
                                                addend.shape(), 1, std::plus<>())};
}

Tensor compute(std::string_view op_type, const Values& inputs,
               decltype(Node::attributes) attributes) {
  constexpr int kOpset = 21;
  const Operator* op = find_operator("", op_type);
  if (op == nullptr) fail<Unsupported>("{} is not supported here", op_type);
  const Node node{.op_type = std::string(op_type),
                  .opset = kOpset,
                  .inputs = std::vector<std::string>(inputs.size(), "x"),
                  .outputs = {"y"},
                  .attributes = std::move(attributes)};
  return op->make(node)(Inputs(inputs)).at(0).tensor();
}

}  // namespace onnxwhy
