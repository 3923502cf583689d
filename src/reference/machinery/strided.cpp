#include "reference/machinery/strided.h"

#include <cstring>

#include "reference/machinery/axes.h"
#include "reference/machinery/numbers.h"
#include "reference/machinery/walk.h"
#include "support/limits.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// A tile of a transposition: it reads two cache lines from each of 64 rows, which fit in L1.
constexpr int64_t kTileRows = 16;
constexpr int64_t kTileColumns = 64;

template <int64_t kWidth>
void copy_spaced(std::byte* to, const std::byte* from, int64_t count, int64_t step) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * kWidth, from + i * step * kWidth, kWidth);
}

/// Copies where the source is contiguous along the axis `across` and the result along its last.
void copy_in_tiles(Assembly& result, const Tensor& x, const Layout& layout, size_t across,
                   int64_t offset) {
  const int64_t rows = layout.shape[across];
  const int64_t columns = layout.shape.back();
  const int64_t step = layout.strides[0].back();
  const Shape result_strides = strides_of(layout.shape);

  // A band is kTileRows whole rows. The third operand counts rows, to find the last band's height.
  Layout bands{layout.shape, {layout.strides[0], result_strides, Shape(layout.shape.size())}};
  bands.strides[2][across] = 1;
  bands.shape.back() = 1;
  bands.shape[across] = (rows + kTileRows - 1) / kTileRows;
  for (Shape& strides : bands.strides) strides[across] *= kTileRows;

  for_each_run(bands, kTileRows * columns, [&](const Run& run) {
    for (int64_t band = 0; band < run.length; ++band) {
      const int64_t from = offset + run.offset[0] + band * run.step[0];
      const int64_t to = run.offset[1] + band * run.step[1];
      const int64_t height = std::min(kTileRows, rows - run.offset[2] - band * run.step[2]);
      for (int64_t column = 0; column < columns; column += kTileColumns) {
        for (int64_t row = 0; row < height; ++row) {
          result.copy(to + row * result_strides[across] + column, x, from + row + column * step,
                      std::min(kTileColumns, columns - column), step);
        }
      }
    }
  });
}

}  // namespace

Assembly::Assembly(const Tensor& like, Shape shape)
    : type_(like.type()),
      stored_(like.stored()),
      shape_(std::move(shape)),
      size_(count_of(shape_)) {
  if (type_ != DType::string) {
    width_ = size_of(stored_);
    memory_ = allocate(size_, width_);
    return;
  }
  if (size_ > limits().tensor_bytes / int64_t{sizeof(std::string)}) {
    fail<LimitExceeded>("a tensor of {} strings is larger than --max-tensor-bytes allows", size_);
  }
  strings_.resize(size_);
}

void Assembly::copy(int64_t to, const Tensor& source, int64_t from, int64_t count, int64_t step) {
  if (count == 0) return;
  if (type_ == DType::string) {
    const auto strings = source.strings();
    for (int64_t i = 0; i < count; ++i) strings_[to + i] = text_.counted(strings[from + i * step]);
    return;
  }
  std::byte* target = static_cast<std::byte*>(memory_.get()) + to * width_;
  const std::byte* origin = source.bytes().data.data() + from * width_;
  if (step == 1 && count > 1) {
    std::memcpy(target, origin, count * width_);
    return;
  }
  switch (width_) {
    case 1:
      return copy_spaced<1>(target, origin, count, step);
    case 2:
      return copy_spaced<2>(target, origin, count, step);
    case 4:
      return copy_spaced<4>(target, origin, count, step);
    case 8:
      return copy_spaced<8>(target, origin, count, step);
    default:
      return copy_spaced<16>(target, origin, count, step);
  }
}

Tensor Assembly::finish() {
  if (type_ == DType::string) return {shape_, std::move(strings_)};
  const Bytes bytes{memory_, {static_cast<const std::byte*>(memory_.get()), size_ * width_}};
  return Tensor::from_bytes(type_, shape_, bytes, stored_);
}

std::vector<Tensor> stored_alike(std::vector<Tensor> tensors) {
  bool alike = true;
  for (const Tensor& tensor : tensors) {
    require_same_type(tensors[0], tensor);
    alike &= tensor.stored() == tensors[0].stored();
  }
  if (!alike) {
    for (Tensor& tensor : tensors) tensor = tensor.widened();
  }
  return tensors;
}

Tensor strided_copy(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset) {
  const int64_t count = count_of(shape);
  if (count == 0) return Assembly(x, shape).finish();
  const Layout layout = Layout{shape, {strides}}.merged();
  const Shape& steps = layout.strides[0];
  if (count == x.size() && (count == 1 || steps == Shape{1})) return x.reshaped(shape);

  Assembly result(x, shape);
  const size_t across = std::find(steps.begin(), steps.end(), 1) - steps.begin();
  if (across + 1 < steps.size() && steps.back() > 1) {
    copy_in_tiles(result, x, layout, across, offset);
  } else {
    for_each_run(layout, 1, [&](const Run& run) {
      result.copy(run.first, x, offset + run.offset[0], run.length, run.step[0]);
    });
  }
  return result.finish();
}

Tensor transpose(const Tensor& x, const std::vector<int64_t>& order) {
  if (std::ssize(order) != x.rank()) {
    fail("the permutation {} does not fit {}", to_string(order), describe(x));
  }
  const Shape x_strides = strides_of(x.shape());
  Shape shape;
  Shape strides;
  for (const int64_t axis : normalize_axes(order, x.rank())) {
    shape.push_back(x.shape()[axis]);
    strides.push_back(x_strides[axis]);
  }
  return strided_copy(x, shape, strides);
}

Tensor slice_axis(const Tensor& x, int64_t axis, int64_t begin, int64_t length) {
  axis = normalize_axis(axis, x.rank());
  if (begin < 0 || length < 0 || begin > x.dim(axis) - length) {
    fail("axis {} of {} has no {} elements from index {} on", axis, describe(x), length, begin);
  }
  const Shape strides = strides_of(x.shape());
  return strided_copy(x, with_size(x.shape(), axis, length), strides,
                      multiply_sizes(begin, strides[axis]));
}

Tensor select_along(const Tensor& x, int64_t axis, std::span<const int64_t> indices) {
  const AroundAxis around = around_axis(x.shape(), axis);
  const int64_t count = std::ssize(indices);
  Assembly result(x, with_size(x.shape(), axis, count));
  if (result.size() == 0) return result.finish();
  parallel_for(around.outer * count, around.inner, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = normalize_index(indices[i % count], around.length);
      result.copy(i * around.inner, x, (i / count * around.length + index) * around.inner,
                  around.inner);
    }
  });
  return result.finish();
}

Tensor concatenate(std::vector<Tensor> parts, int64_t axis) {
  if (parts.empty()) fail("there is nothing to concatenate");
  parts = stored_alike(std::move(parts));
  axis = normalize_axis(axis, parts[0].rank());
  if (parts.size() == 1) return parts[0];

  Shape shape = with_size(parts[0].shape(), axis, 0);
  for (const Tensor& part : parts) {
    if (part.rank() != parts[0].rank() || with_size(part.shape(), axis, shape[axis]) != shape) {
      fail("{} and {} cannot be joined along axis {}", describe(parts[0]), describe(part), axis);
    }
    shape[axis] = add_sizes(shape[axis], part.dim(axis));
  }
  Assembly result(parts[0], shape);
  if (result.size() == 0) return result.finish();
  const AroundAxis around = around_axis(shape, axis);
  const int64_t row = around.length * around.inner;
  parallel_for(around.outer, row, [&](int64_t begin, int64_t end) {
    int64_t start = 0;
    for (const Tensor& part : parts) {
      const int64_t width = part.size() / around.outer;
      for (int64_t i = begin; i < end; ++i) result.copy(i * row + start, part, i * width, width);
      start += width;
    }
  });
  return result.finish();
}

Tensor stack(std::vector<Tensor> parts, int64_t axis) {
  for (Tensor& part : parts) {
    Shape shape = part.shape();
    shape.insert(shape.begin() + normalize_axis(axis, part.rank() + 1), 1);
    part = part.reshaped(shape);
  }
  return concatenate(std::move(parts), axis);
}

std::vector<Tensor> split(const Tensor& x, int64_t axis, const std::vector<int64_t>& sizes) {
  int64_t total = 0;
  for (const int64_t size : sizes) total = add_sizes(total, size);
  if (total != x.dim(axis)) {
    fail("the sizes {} do not add up to axis {} of {}", to_string(sizes), axis, describe(x));
  }
  std::vector<Tensor> parts;
  int64_t begin = 0;
  for (const int64_t size : sizes) {
    parts.push_back(slice_axis(x, axis, begin, size));
    begin += size;
  }
  return parts;
}

Tensor unstack(const Tensor& x, int64_t axis, int64_t index) {
  Shape shape = x.shape();
  shape.erase(shape.begin() + normalize_axis(axis, x.rank()));
  return slice_axis(x, axis, index, 1).reshaped(shape);
}

Tensor zero_of(DType type) {
  if (type == DType::string) return {{}, std::vector<std::string>(1)};
  return Tensor::filled(type, {}, 0);
}

}  // namespace onnxwhy
