// Operators that surround elements with a filling, or put it in their place.

#include "reference/machinery/axes.h"
#include "reference/machinery/broadcast.h"
#include "reference/machinery/strided.h"

namespace onnxwhy {
namespace {

enum class PadMode : uint8_t { constant, edge, reflect, wrap };

PadMode pad_mode(const Node& node) {
  const std::string mode = node.text("mode", "constant");
  if (mode == "constant") return PadMode::constant;
  if (mode == "edge") return PadMode::edge;
  if (mode == "reflect") return PadMode::reflect;
  if (mode == "wrap") return PadMode::wrap;
  fail("`mode` must be constant, edge, reflect or wrap, not `{}`", mode);
}

/// The index in [0, size) whose element is seen at `index`, which lies outside.
int64_t source_of(int64_t index, int64_t size, PadMode mode) {
  if (mode == PadMode::edge || size == 1) return std::clamp<int64_t>(index, 0, size - 1);
  const int64_t period = mode == PadMode::wrap ? size : 2 * (size - 1);
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - phase;
}

/// A negative amount crops, and does so before anything is added.
Tensor pad_axis(const Tensor& x, int64_t axis, int64_t before, int64_t after, PadMode mode,
                const Tensor& filling) {
  if (before == 0 && after == 0) return x;
  const int64_t size = add_sizes(add_sizes(x.dim(axis), before), after);
  const int64_t kept =
      add_sizes(x.dim(axis) + std::min<int64_t>(before, 0), std::min<int64_t>(after, 0));
  const Shape shape = with_size(x.shape(), axis, size);
  if (size < 0)
    fail("pads of {} and {} remove more than axis {} of {}", before, after, axis, describe(x));
  if (kept <= 0 || count_of(shape) == 0) {
    if (mode == PadMode::constant || count_of(shape) == 0) return broadcast_to(filling, shape);
    fail("axis {} of {} has no elements left to pad with", axis, describe(x));
  }

  const Tensor core = slice_axis(x, axis, std::max<int64_t>(-before, 0), kept);
  const auto border = [&](int64_t first, int64_t count) {
    if (mode == PadMode::constant) return broadcast_to(filling, with_size(shape, axis, count));
    const Buffer<int64_t> indices(count);
    for (int64_t i = 0; i < count; ++i) indices[i] = source_of(first + i, kept, mode);
    return select_along(core, axis, indices);
  };
  std::vector<Tensor> parts;
  if (before > 0) parts.push_back(border(-before, before));
  parts.push_back(core);
  if (after > 0) parts.push_back(border(kept, after));
  return concatenate(std::move(parts), axis);
}

Kernel pad(const Node& node) {
  const PadMode mode = pad_mode(node);
  const IntegerList listed(node, node.opset < 2 ? "paddings" : "pads", 1, 11);
  const auto value = node.opset < 11 ? std::optional(node.real("value", 0.0F)) : std::nullopt;
  return [=](const Inputs& in) -> Values {
    Tensor y = in[0];
    const auto pads = listed.get(in);
    const auto axes =
        in.has(3) ? normalize_axes(in[3].integer_list(), y.rank()) : all_axes(y.rank());
    if (pads.size() != 2 * axes.size())
      fail("{} axes cannot take {} pads", axes.size(), pads.size());

    Tensor filling = value ? Tensor::filled(y.type(), {}, *value) : zero_of(y.type());
    if (in.has(2)) filling = in[2].reshaped({});
    for (size_t i = 0; i < axes.size(); ++i) {
      y = pad_axis(y, axes[i], pads[i], pads[axes.size() + i], mode, filling);
    }
    return {y};
  };
}

/// Of an odd difference, the end of the axis gains or loses the larger half.
Kernel center_crop_pad(const Node& node) {
  return [listed = node.integers("axes")](const Inputs& in) -> Values {
    Tensor y = in[0];
    const auto axes = listed.empty() ? all_axes(y.rank()) : normalize_axes(listed, y.rank());
    const Shape sizes = in[1].integer_list();
    if (sizes.size() != axes.size())
      fail("{} axes cannot take {} sizes", axes.size(), sizes.size());
    for (size_t i = 0; i < axes.size(); ++i) {
      const int64_t gain = add_sizes(sizes[i], -y.dim(axes[i]));
      y = pad_axis(y, axes[i], gain / 2, gain - gain / 2, PadMode::constant, zero_of(y.type()));
    }
    return {y};
  };
}

Kernel trilu(const Node& node) {
  const bool upper = node.flag("upper", true);
  return [upper](const Inputs& in) -> Values {
    if (in[0].rank() < 2) fail("the input must hold matrices, but is {}", describe(in[0]));
    if (in[0].size() == 0) return {in[0]};
    const std::vector<Tensor> sources = stored_alike({in[0], zero_of(in[0].type())});
    const Tensor& x = sources[0];
    const int64_t rows = x.dim(-2);
    const int64_t columns = x.dim(-1);
    const int64_t k = std::clamp<int64_t>(in.has(1) ? in[1].integer() : 0, -rows, columns);

    Assembly y(x, x.shape());
    y.copy(0, sources[1], 0, y.size(), 0);
    for (int64_t row = 0; row < x.size() / columns; ++row) {
      const int64_t diagonal = row % rows + k;
      const int64_t begin = upper ? std::clamp<int64_t>(diagonal, 0, columns) : 0;
      const int64_t end = upper ? columns : std::clamp<int64_t>(diagonal + 1, 0, columns);
      y.copy(row * columns + begin, x, row * columns + begin, end - begin);
    }
    return {y.finish()};
  };
}

}  // namespace

std::vector<Operator> padding_operators() {
  using enum Rounding;
  return {
      {"CenterCropPad", center_crop_pad, exact},
      {"Pad", pad, exact},
      {"Trilu", trilu, exact},
  };
}

}  // namespace onnxwhy
