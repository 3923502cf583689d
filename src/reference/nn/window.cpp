#include "reference/nn/window.h"

#include <limits>

#include "reference/machinery/axes.h"
#include "reference/nn/checks.h"

namespace onnxwhy {
namespace {

/// With every size, stride and pad up to this, no window arithmetic overflows.
constexpr int64_t kLargestSize = std::numeric_limits<int32_t>::max();

using Padding = WindowAttributes::Padding;

int64_t divide_down(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
int64_t divide_up(int64_t a, int64_t b) { return -divide_down(-a, b); }

/// `values`, or `count` times `least` if there are none.
Shape checked(const Shape& values, size_t count, int64_t least, std::string_view role) {
  if (values.empty()) return Shape(count, least);
  if (values.size() != count) fail("{} {} must have {} values", role, to_string(values), count);
  for (const int64_t value : values) {
    if (value < least || value > kLargestSize) {
      fail("{} {} must lie between {} and {}", role, to_string(values), least, kLargestSize);
    }
  }
  return values;
}

/// All but the outputs and automatic padding.
Window axes_of(const WindowAttributes& attributes, const Shape& input, const Shape& kernel) {
  const Shape& declared = attributes.kernel_shape;
  if (kernel.empty() && declared.empty()) fail("kernel_shape is missing");
  if (!kernel.empty() && !declared.empty() && kernel != declared) {
    fail("kernel_shape is {}, but the weights' is {}", to_string(declared), to_string(kernel));
  }
  const size_t rank = input.size();
  const Shape inputs = checked(input, rank, 0, "the spatial sizes");
  const Shape kernels = checked(kernel.empty() ? declared : kernel, rank, 1, "kernel_shape");
  const Shape strides = checked(attributes.strides, rank, 1, "strides");
  const Shape dilations = checked(attributes.dilations, rank, 1, "dilations");
  const Shape pads = checked(attributes.padding == Padding::given ? attributes.pads : Shape(),
                             2 * rank, 0, "pads");
  Window window(rank);
  for (size_t i = 0; i < rank; ++i) {
    window[i] = {inputs[i], 0, kernels[i], strides[i], dilations[i], pads[i], pads[rank + i]};
  }
  return window;
}

bool keeps_size(Padding padding) {
  return padding == Padding::same_upper || padding == Padding::same_lower;
}

void share_padding(WindowAxis& axis, int64_t total, Padding padding) {
  total = std::max<int64_t>(total, 0);
  axis.before = padding == Padding::same_upper ? total / 2 : total - total / 2;
  axis.after = total - axis.before;
}

Padding padding_of(const Node& node) {
  if (node.text("auto_pad", "").empty()) return Padding::given;  // old converters write ""
  return choice<Padding>(node, "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

int64_t count_before_last(const Window& window, int64_t WindowAxis::* member) {
  return count_between(sizes_of(window, member), 0, std::ssize(window) - 1);
}

}  // namespace

Shape sizes_of(const Window& window, int64_t WindowAxis::* member) {
  Shape sizes;
  for (const WindowAxis& axis : window) sizes.push_back(axis.*member);
  return sizes;
}

Shape output_shape(const Window& window, int64_t batch, int64_t channels) {
  Shape shape{batch, channels};
  for (const WindowAxis& axis : window) shape.push_back(axis.output);
  return shape;
}

Shape spatial_shape(const Tensor& x) {
  if (x.rank() < 3) fail("expected two leading axes and spatial ones, but found {}", describe(x));
  return {x.shape().begin() + 2, x.shape().end()};
}

WindowAttributes::WindowAttributes(const Node& node)
    : kernel_shape(node.integers("kernel_shape")),
      strides(node.integers("strides")),
      dilations(node.integers("dilations")),
      pads(node.integers("pads")),
      output_padding(node.integers("output_padding")),
      output_sizes(node.integers("output_shape")),
      padding(padding_of(node)),
      ceil_mode(node.flag("ceil_mode")) {}

Window WindowAttributes::over(const Shape& input, const Shape& kernel) const {
  Window window = axes_of(*this, input, kernel);
  for (WindowAxis& axis : window) {
    if (keeps_size(padding)) {
      axis.output = divide_up(axis.input, axis.stride);
      share_padding(axis, (axis.output - 1) * axis.stride + axis.extent() - axis.input, padding);
      continue;
    }
    const int64_t room = axis.input + axis.before + axis.after - axis.extent();
    if (ceil_mode && padding == Padding::given) {
      axis.output = divide_up(room, axis.stride) + 1;
      if (axis.source(axis.output - 1, 0) >= axis.input) --axis.output;  // starts in the padding
    } else {
      axis.output = divide_down(room, axis.stride) + 1;
    }
    if (axis.output < 0) {
      fail("a window that spans {} does not fit into {} padded elements", axis.extent(),
           room + axis.extent());
    }
  }
  return window;
}

Window WindowAttributes::transposed(const Shape& small, const Shape& kernel) const {
  Window window = axes_of(*this, small, kernel);
  const size_t rank = window.size();
  const Shape extra = checked(output_padding, rank, 0, "output_padding");
  const int64_t leading = output_sizes.size() == rank + 2 ? 2 : 0;  // some files list every axis
  const Shape wanted =
      checked({output_sizes.begin() + leading, output_sizes.end()}, rank, 0, "output_shape");
  for (size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = window[i];
    axis.output = small[i];
    const int64_t full = (small[i] - 1) * axis.stride + extra[i] + axis.extent();
    if (!output_sizes.empty() || keeps_size(padding)) {
      axis.input = output_sizes.empty() ? small[i] * axis.stride : wanted[i];
      share_padding(axis, full - axis.input, padding);
    } else {
      axis.input = full - axis.before - axis.after;
    }
    if (axis.input < 0) fail("the pads {} are larger than the output", to_string(pads));
  }
  return window;
}

WindowRuns::WindowRuns(const Window& window)
    : last_(window.back()),
      taps_(count_of(sizes_of(window, &WindowAxis::kernel))),
      inputs_(count_of(sizes_of(window, &WindowAxis::input))),
      outputs_(count_of(sizes_of(window, &WindowAxis::output))),
      rows_(count_before_last(window, &WindowAxis::output)),
      row_sources_(count_of(Shape{count_before_last(window, &WindowAxis::kernel), rows_})),
      columns_(last_.kernel) {
  for (int64_t tap = 0; tap < last_.kernel; ++tap) {
    const int64_t source = last_.source(0, tap);
    columns_[tap] = {std::max<int64_t>(divide_up(-source, last_.stride), 0),
                     std::min(divide_up(last_.input - source, last_.stride), last_.output), source};
  }
  for (int64_t entry = 0; entry < std::ssize(row_sources_); ++entry) {
    int64_t tap = entry / rows_;
    int64_t row = entry % rows_;
    int64_t offset = inputs_ == 0 ? -1 : 0;
    int64_t step = last_.input;
    for (auto axis = window.rbegin() + 1; axis != window.rend() && offset >= 0; ++axis) {
      const int64_t source = axis->source(row % axis->output, tap % axis->kernel);
      offset = source < 0 || source >= axis->input ? -1 : offset + source * step;
      row /= axis->output;
      tap /= axis->kernel;
      step *= axis->input;
    }
    row_sources_[entry] = offset;
  }
}

void WindowRuns::unfold(const double* channel, int64_t tap, int64_t begin,
                        std::span<double> into) const {
  std::fill(into.begin(), into.end(), 0.0);
  for_each(tap, begin, begin + std::ssize(into), [&](int64_t out, int64_t in, int64_t length) {
    copy_run(channel + in, length, &into[out - begin]);
  });
}

void WindowRuns::fold(std::span<const double> values, int64_t tap, int64_t begin,
                      double* channel) const {
  const int64_t step = last_.stride;
  for_each(tap, begin, begin + std::ssize(values), [&](int64_t out, int64_t in, int64_t length) {
    for (int64_t i = 0; i < length; ++i) channel[in + i * step] += values[out - begin + i];
  });
}

}  // namespace onnxwhy
