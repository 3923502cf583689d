#include "reference/nn/pooling.h"

#include "reference/nn/checks.h"

namespace onnxwhy {
namespace {

double norm_order(const Node& node) {
  return node.opset < 2 ? node.real("p", 2.0F) : static_cast<double>(node.integer("p", 2));
}

Kernel max_pooling(const Node& node) {
  const WindowAttributes attributes(node);
  const bool with_indices = wants_output(node, 1);
  const bool column_major = node.flag("storage_order");
  return [=](const Inputs& in) -> Values {
    const Window window = attributes.over(spatial_shape(in[0]));
    return {max_pool(in[0], window),
            with_indices ? max_pool_indices(in[0], window, column_major) : Value()};
  };
}

Kernel average_pooling(const Node& node) {
  const WindowAttributes attributes(node);
  const bool count_padding = node.flag("count_include_pad");
  return [=](const Inputs& in) -> Values {
    return {average_pool(in[0], attributes.over(spatial_shape(in[0])), count_padding)};
  };
}

Kernel lp_pooling(const Node& node) {
  const WindowAttributes attributes(node);
  const double p = norm_order(node);
  return [=](const Inputs& in) -> Values {
    return {lp_pool(in[0], attributes.over(spatial_shape(in[0])), p)};
  };
}

Kernel global_max_pooling(const Node&) {
  return [](const Inputs& in) -> Values { return {max_pool(in[0], global_window(in[0]))}; };
}

Kernel global_average_pooling(const Node&) {
  return [](const Inputs& in) -> Values { return {global_average_pool(in[0])}; };
}

Kernel global_lp_pooling(const Node& node) {
  const double p = norm_order(node);
  return [=](const Inputs& in) -> Values { return {lp_pool(in[0], global_window(in[0]), p)}; };
}

/// The indices are flat in the output, as MaxPool gives them for an input of that shape.
Kernel max_unpooling(const Node& node) {
  const WindowAttributes attributes(node);
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    require_floating(x, "X");
    require_shape(in[1], x.shape(), "I");
    Shape shape = sizes_of(attributes.transposed(spatial_shape(x)), &WindowAxis::input);
    shape.insert(shape.begin(), {x.dim(0), x.dim(1)});
    if (in.has(2)) {
      require_shape(in[2], {x.rank()}, "output_shape");
      shape = in[2].integer_list();
    }
    const Buffer<double> y(count_of(shape), 0.0);
    const auto values = x.reals();
    const auto indices = in[1].integers();
    for (size_t i = 0; i < indices.size(); ++i) {
      if (indices[i] < 0 || indices[i] >= std::ssize(y)) {
        fail("index {} lies outside the output {}", indices[i], to_string(shape));
      }
      y[indices[i]] = values[i];
    }
    return {Tensor(x.type(), shape, y)};
  };
}

}  // namespace

std::vector<Operator> pooling_operators() {
  return {
      {"MaxPool", max_pooling, Rounding::exact},
      {"AveragePool", average_pooling, Rounding::sum},
      {"LpPool", lp_pooling, Rounding::composite},
      {"GlobalMaxPool", global_max_pooling, Rounding::exact},
      {"GlobalAveragePool", global_average_pooling, Rounding::sum},
      {"GlobalLpPool", global_lp_pooling, Rounding::composite},
      {"MaxUnpool", max_unpooling, Rounding::exact},
  };
}

}  // namespace onnxwhy
