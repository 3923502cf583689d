// Operators that read or write at places which another tensor gives.

#include "reference/machinery/axes.h"
#include "reference/machinery/elementwise.h"
#include "reference/machinery/reduce.h"
#include "reference/machinery/strided.h"

namespace onnxwhy {
namespace {

/// Stretches of `width` elements in a tensor, and the shape that they have side by side.
struct Places {
  Buffer<int64_t> starts;
  int64_t width;
  Shape shape;
};

/// Each index stands for its own position, but for the coordinate along `axis`.
Places element_places(const Tensor& data, const Tensor& indices, int64_t axis) {
  axis = normalize_axis(axis, data.rank());
  bool fits = indices.rank() == data.rank();
  for (int64_t i = 0; fits && i < data.rank(); ++i)
    fits = i == axis || indices.dim(i) <= data.dim(i);
  if (!fits) fail("the indices {} do not fit {}", describe(indices), describe(data));

  const auto along = indices.integers();
  const Shape strides = strides_of(data.shape());
  const int64_t length = data.dim(axis);
  const Buffer<int64_t> starts(indices.size());
  for_each_run({indices.shape(), {with_size(strides, axis, 0)}}, 2, [&](const Run& run) {
    for (int64_t i = 0; i < run.length; ++i) {
      const int64_t index = normalize_index(along[run.first + i], length);
      starts[run.first + i] = run.offset[0] + i * run.step[0] + index * strides[axis];
    }
  });
  return {starts, 1, indices.shape()};
}

/// The last axis of `indices` holds coordinates along the axes that follow the batch axes.
Places slice_places(const Tensor& data, const Tensor& indices, int64_t batch_dims) {
  const Shape& sizes = data.shape();
  const int64_t depth = indices.dim(-1);
  if (batch_dims < 0 || batch_dims >= indices.rank() || depth > data.rank() - batch_dims ||
      !std::equal(sizes.begin(), sizes.begin() + batch_dims, indices.shape().begin())) {
    fail("the indices {} do not fit {} with {} batch axes", describe(indices), describe(data),
         batch_dims);
  }
  Shape shape(indices.shape().begin(), indices.shape().end() - 1);
  const Buffer<int64_t> starts(count_of(shape));
  const int64_t per_batch = count_between(shape, batch_dims, std::ssize(shape));
  const int64_t width = count_between(sizes, batch_dims + depth, data.rank());
  const auto coordinates = indices.integers();
  for (int64_t i = 0; i < std::ssize(starts); ++i) {
    int64_t position = i / per_batch;
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t size = sizes[batch_dims + k];
      position = position * size + normalize_index(coordinates[i * depth + k], size);
    }
    starts[i] = position * width;
  }
  shape.insert(shape.end(), sizes.begin() + batch_dims + depth, sizes.end());
  return {starts, width, shape};
}

Tensor read_at(const Tensor& data, const Places& places) {
  Assembly y(data, places.shape);
  for (int64_t i = 0; i < std::ssize(places.starts); ++i) {
    y.copy(i * places.width, data, places.starts[i], places.width);
  }
  return y.finish();
}

/// Without a fold, the last update of a place stays.
Tensor write_at(const Tensor& data, const Places& places, const Tensor& updates,
                std::optional<Fold> fold) {
  if (updates.shape() != places.shape) {
    fail("the updates must have the shape {}, but are {}", to_string(places.shape),
         describe(updates));
  }
  if (fold) return fold_into(data, places.starts, places.width, updates, *fold);
  const std::vector<Tensor> sources = stored_alike({data, updates});
  Assembly y(sources[0], data.shape());
  y.copy(0, sources[0], 0, y.size());
  for (int64_t i = 0; i < std::ssize(places.starts); ++i) {
    y.copy(places.starts[i], sources[1], i * places.width, places.width);
  }
  return y.finish();
}

Kernel gather(const Node& node) {
  const int64_t axis = node.integer("axis", 0);
  return [axis](const Inputs& in) -> Values {
    Shape shape = in[0].shape();
    const auto place = shape.erase(shape.begin() + normalize_axis(axis, in[0].rank()));
    shape.insert(place, in[1].shape().begin(), in[1].shape().end());
    return {select_along(in[0], axis, in[1].integers()).reshaped(shape)};
  };
}

Kernel gather_elements(const Node& node) {
  const int64_t axis = node.integer("axis", 0);
  return [=](const Inputs& in) -> Values {
    return {read_at(in[0], element_places(in[0], in[1], axis))};
  };
}

Kernel gather_nd(const Node& node) {
  const int64_t batch_dims = node.integer("batch_dims", 0);
  return [=](const Inputs& in) -> Values {
    return {read_at(in[0], slice_places(in[0], in[1], batch_dims))};
  };
}

std::optional<Fold> scatter_fold(const Node& node) {
  const std::string reduction = node.text("reduction", "none");
  if (reduction == "none") return std::nullopt;
  if (reduction == "add") return Fold::sum;
  if (reduction == "mul") return Fold::product;
  if (reduction == "max") return Fold::max;
  if (reduction == "min") return Fold::min;
  fail("`reduction` must be none, add, mul, max or min, not `{}`", reduction);
}

Kernel scatter_elements(const Node& node) {
  const int64_t axis = node.integer("axis", 0);
  const auto fold = scatter_fold(node);
  return [=](const Inputs& in) -> Values {
    return {write_at(in[0], element_places(in[0], in[1], axis), in[2], fold)};
  };
}

Kernel scatter_nd(const Node& node) {
  const auto fold = scatter_fold(node);
  return [=](const Inputs& in) -> Values {
    return {write_at(in[0], slice_places(in[0], in[1], 0), in[2], fold)};
  };
}

/// Where each step of `update` goes in `cache`, given the first step of each batch item.
Places cache_places(const Tensor& cache, const Tensor& update, int64_t axis,
                    std::span<const int64_t> firsts, bool circular) {
  const AroundAxis around = around_axis(cache.shape(), axis);
  const int64_t steps = update.dim(axis);
  const Shape shape = with_size(cache.shape(), axis, steps);
  if (steps > around.length) fail("{} does not fit into {}", describe(update), describe(cache));
  const Buffer<int64_t> starts(count_of(shape) == 0 ? 0 : around.outer * steps);
  for (int64_t i = 0; i < std::ssize(starts); ++i) {
    const int64_t row = i / steps;
    const int64_t first = firsts[row / (around.outer / cache.dim(0))];
    if (first < 0 || (!circular && first > around.length - steps)) {
      fail("{} steps cannot be written from index {} of {}", steps, first, around.length);
    }
    const int64_t step = (first % around.length + i % steps) % around.length;
    starts[i] = (row * around.length + step) * around.inner;
  }
  return {starts, around.inner, shape};
}

Kernel tensor_scatter(const Node& node) {
  const int64_t axis = node.integer("axis", -2);
  const std::string mode = node.text("mode", "linear");
  if (mode != "linear" && mode != "circular")
    fail("`mode` must be linear or circular, not `{}`", mode);
  return [=](const Inputs& in) -> Values {
    const Tensor& cache = in[0];
    if (normalize_axis(axis, cache.rank()) == 0) fail("`axis` must not be the batch axis");
    const auto firsts =
        broadcast_to(in.has(2) ? in[2] : zero_of(DType::i64), {cache.dim(0)}).integers();
    return {
        write_at(cache, cache_places(cache, in[1], axis, firsts, mode == "circular"), in[1], {})};
  };
}

/// The flat indices of the elements that are not 0, false or the empty string.
std::vector<int64_t> nonzero_indices(const Tensor& x) {
  const bool text = x.type() == DType::string;
  const Elements<double> values = text ? Elements<double>() : x.reals();
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < x.size(); ++i) {
    if (text ? !x.strings()[i].empty() : values[i] != 0) indices.push_back(i);
  }
  return indices;
}

Kernel compress(const Node& node) {
  const bool flat = !node.has("axis");
  const int64_t axis = node.integer("axis", 0);
  return [=](const Inputs& in) -> Values {
    const Tensor x = flat ? in[0].reshaped({in[0].size()}) : in[0];
    return {select_along(x, axis, nonzero_indices(in[1]))};
  };
}

Kernel non_zero(const Node& /*node*/) {
  return unary([](const Tensor& x) {
    const std::vector<int64_t> indices = nonzero_indices(x);
    const Shape shape{x.rank(), std::ssize(indices)};
    const Shape strides = strides_of(x.shape());
    const Buffer<int64_t> y(count_of(shape));
    int64_t* next = y.data();
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      for (const int64_t index : indices) *next++ = index / strides[axis] % x.shape()[axis];
    }
    return Tensor(DType::i64, shape, y);
  });
}

}  // namespace

std::vector<Operator> indexing_operators() {
  using enum Rounding;
  return {
      {"Compress", compress, exact},
      {"Gather", gather, exact},
      {"GatherElements", gather_elements, exact},
      {"GatherND", gather_nd, exact},
      {"NonZero", non_zero, discrete},
      {"Scatter", scatter_elements, exact},
      {"ScatterElements", scatter_elements, exact},
      {"ScatterND", scatter_nd, exact},
      {"TensorScatter", tensor_scatter, exact},
  };
}

}  // namespace onnxwhy
