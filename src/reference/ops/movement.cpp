// Operators that rearrange, join, cut or repeat elements in a regular pattern.

#include "reference/machinery/axes.h"
#include "reference/machinery/elementwise.h"
#include "reference/machinery/strided.h"

namespace onnxwhy {
namespace {

Kernel permute(const Node& node) {
  return unary([perm = node.integers("perm")](const Tensor& x) {
    if (!perm.empty()) return transpose(x, perm);
    const auto axes = all_axes(x.rank());
    return transpose(x, {axes.rbegin(), axes.rend()});
  });
}

Kernel concat(const Node& node) {
  const int64_t axis = node.opset < 4 ? node.integer("axis", 1) : node.integer("axis");
  return [axis](const Inputs& in) -> Values {
    std::vector<Tensor> parts;
    for (size_t i = 0; i < in.size(); ++i) parts.push_back(in[i]);
    return {concatenate(std::move(parts), axis)};
  };
}

/// Equal parts, of which the last may be smaller if `uneven`.
std::vector<int64_t> equal_parts(int64_t length, int64_t count, bool uneven) {
  if (count > 0 && (uneven || length % count == 0)) {
    std::vector<int64_t> sizes(count, length / count + (length % count != 0 ? 1 : 0));
    sizes.back() = length - multiply_sizes(sizes[0], count - 1);
    if (sizes.back() >= 0) return sizes;
  }
  fail("an axis of size {} cannot be split into {} equal parts", length, count);
}

Kernel split_axis(const Node& node) {
  const int64_t axis = node.integer("axis", 0);
  const IntegerList listed(node, "split", 1, 13);
  const int64_t count = std::ssize(node.outputs);
  const bool uneven = node.has("num_outputs");
  if (node.integer("num_outputs", count) != count) {
    fail("`num_outputs` is {}, but there are {} outputs", node.integer("num_outputs"), count);
  }
  return [=](const Inputs& in) {
    std::vector<int64_t> sizes = listed.find(in).value_or(Shape{});
    if (sizes.empty()) sizes = equal_parts(in[0].dim(axis), count, uneven);
    if (std::ssize(sizes) != count) fail("there are {} sizes for {} outputs", sizes.size(), count);
    const std::vector<Tensor> parts = split(in[0], axis, sizes);
    return Values(parts.begin(), parts.end());
  };
}

struct Stretch {
  int64_t first;
  int64_t count;
};

Stretch clamp_slice(int64_t start, int64_t end, int64_t step, int64_t size) {
  if (step == 0) fail("a step must not be 0");
  if (size == 0) return {0, 0};
  const bool forward = step > 0;
  const int64_t top = forward ? size : size - 1;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, top);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, forward ? 0 : -1, top);
  if (forward ? start >= end : start <= end) return {0, 0};
  return {start, (end - start + (forward ? -1 : 1)) / step + 1};
}

Kernel slice(const Node& node) {
  const IntegerList starts_list(node, "starts", 1, 10);
  const IntegerList ends_list(node, "ends", 2, 10);
  const IntegerList axes_list(node, "axes", 3, 10);
  const IntegerList steps_list(node, "steps", 4, 10);
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    const auto starts = starts_list.get(in);
    const auto ends = ends_list.get(in);
    const auto axes =
        normalize_axes(axes_list.find(in).value_or(all_axes(std::ssize(starts))), x.rank());
    const auto steps = steps_list.find(in).value_or(Shape(starts.size(), 1));
    if (ends.size() != starts.size() || axes.size() != starts.size() ||
        steps.size() != starts.size()) {
      fail("`starts`, `ends`, `axes` and `steps` must have one length");
    }

    Shape shape = x.shape();
    Shape strides = strides_of(shape);
    int64_t offset = 0;
    for (size_t i = 0; i < axes.size(); ++i) {
      const int64_t axis = axes[i];
      const auto [first, count] = clamp_slice(starts[i], ends[i], steps[i], shape[axis]);
      offset += first * strides[axis];
      shape[axis] = count;
      if (count > 1) strides[axis] *= steps[i];
    }
    return {strided_copy(x, shape, strides, offset)};
  };
}

Kernel expand(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    return {broadcast_to(in[0], broadcast_shape(in[0].shape(), in[1].integer_list()))};
  };
}

Kernel tile(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    const auto repeats = in[1].integer_list();
    if (std::ssize(repeats) != x.rank()) {
      fail("the repeats {} do not fit {}", to_string(repeats), describe(x));
    }
    // Each axis gets a new one before it, along which it repeats.
    Shape once;
    Shape repeated;
    Shape shape;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      once.insert(once.end(), {1, x.dim(axis)});
      repeated.insert(repeated.end(), {repeats[axis], x.dim(axis)});
      shape.push_back(multiply_sizes(repeats[axis], x.dim(axis)));
    }
    return {broadcast_to(x.reshaped(once), repeated).reshaped(shape)};
  };
}

int64_t block_size(const Node& node) {
  const int64_t size = node.integer("blocksize");
  if (size < 1) fail("`blocksize` must be positive, not {}", size);
  return size;
}

Kernel depth_to_space(const Node& node) {
  const int64_t b = block_size(node);
  const int64_t area = multiply_sizes(b, b);
  const std::string mode = node.text("mode", "DCR");
  if (mode != "DCR" && mode != "CRD") fail("`mode` must be DCR or CRD, not `{}`", mode);
  return unary([=](const Tensor& x) {
    if (x.rank() != 4 || x.dim(1) % area != 0) {
      fail("{} is not [N, C, H, W] with C a multiple of {}", describe(x), area);
    }
    const auto [n, c, h, w] = std::array{x.dim(0), x.dim(1) / area, x.dim(2), x.dim(3)};
    const Tensor y = mode == "DCR" ? transpose(x.reshaped({n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2})
                                   : transpose(x.reshaped({n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3});
    return y.reshaped({n, c, multiply_sizes(h, b), multiply_sizes(w, b)});
  });
}

Kernel space_to_depth(const Node& node) {
  const int64_t b = block_size(node);
  return unary([b](const Tensor& x) {
    if (x.rank() != 4 || x.dim(2) % b != 0 || x.dim(3) % b != 0) {
      fail("{} is not [N, C, H, W] with H and W multiples of {}", describe(x), b);
    }
    const auto [n, c, h, w] = std::array{x.dim(0), x.dim(1), x.dim(2) / b, x.dim(3) / b};
    return transpose(x.reshaped({n, c, h, b, w, b}), {0, 3, 5, 1, 2, 4})
        .reshaped({n, multiply_sizes(c, multiply_sizes(b, b)), h, w});
  });
}

Kernel reverse_sequence(const Node& node) {
  const int64_t batch_axis = node.integer("batch_axis", 1);
  const int64_t time_axis = node.integer("time_axis", 0);
  if (std::min(batch_axis, time_axis) != 0 || std::max(batch_axis, time_axis) != 1) {
    fail("`batch_axis` and `time_axis` must be 0 and 1, in either order");
  }
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    const auto lengths = in[1].integers();
    const int64_t steps = x.dim(time_axis);
    if (std::ssize(lengths) != x.dim(batch_axis)) {
      fail("there are {} lengths for a batch of {}", lengths.size(), x.dim(batch_axis));
    }
    if (x.size() == 0) return {x};
    const Shape strides = strides_of(x.shape());
    Assembly y(x, x.shape());
    for (int64_t item = 0; item < std::ssize(lengths); ++item) {
      const int64_t length = lengths[item];
      if (length < 0 || length > steps) fail("the length {} is not in [0, {}]", length, steps);
      const auto at = [&](int64_t t) {
        return item * strides[batch_axis] + t * strides[time_axis];
      };
      for (int64_t t = 0; t < steps; ++t) {
        y.copy(at(t), x, at(t < length ? length - 1 - t : t), strides[1]);
      }
    }
    return {y.finish()};
  };
}

}  // namespace

std::vector<Operator> movement_operators() {
  using enum Rounding;
  return {
      {"Concat", concat, exact},     {"DepthToSpace", depth_to_space, exact},
      {"Expand", expand, exact},     {"ReverseSequence", reverse_sequence, exact},
      {"Slice", slice, exact},       {"SpaceToDepth", space_to_depth, exact},
      {"Split", split_axis, exact},  {"Tile", tile, exact},
      {"Transpose", permute, exact},
  };
}

}  // namespace onnxwhy
