#include "reference/nn/convolution.h"

#include "reference/nn/checks.h"

namespace onnxwhy {
namespace {

template <auto compute>
Kernel convolution(const Node& node) {
  const WindowAttributes attributes(node);
  const int64_t groups = node.integer("group", 1);
  return [=](const Inputs& in) -> Values {
    return {compute(in[0], in[1], optional_input(in, 2), attributes, groups)};
  };
}

Kernel col2im(const Node& node) {
  const WindowAttributes attributes(node);
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    require_rank(x, 3, "the input");
    Shape shape = in[1].integer_list();
    if (shape.empty()) fail("image_shape is empty");
    const Window window = attributes.over(shape, in[2].integer_list());
    const int64_t taps = count_of(sizes_of(window, &WindowAxis::kernel));
    const int64_t blocks = count_of(sizes_of(window, &WindowAxis::output));
    if (x.dim(1) % taps != 0 || x.dim(2) != blocks) {
      fail("the input must hold {} blocks of a multiple of {} values, but is {}", blocks, taps,
           describe(x));
    }
    shape.insert(shape.begin(), {x.dim(0), x.dim(1) / taps});
    const Buffer<double> y(count_of(shape), 0.0);
    if (x.size() > 0) {
      const WindowRuns runs(window);
      const auto columns = x.reals();
      for (int64_t row = 0; row < x.dim(0) * x.dim(1); ++row) {
        runs.fold(columns.subspan(row * blocks, blocks), row % taps, 0,
                  y.data() + row / taps * runs.inputs());
      }
    }
    return {tensor_of(x.type(), shape, y)};
  };
}

}  // namespace

std::vector<Operator> convolution_operators() {
  return {
      {"Conv", convolution<convolve>, Rounding::sum},
      {"ConvTranspose", convolution<convolve_transposed>, Rounding::sum},
      {"Col2Im", col2im, Rounding::sum},
  };
}

}  // namespace onnxwhy
