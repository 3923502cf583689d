// Operators that compare the elements of one tensor with each other.

#include <map>

#include "reference/machinery/axes.h"
#include "reference/machinery/numbers.h"
#include "reference/machinery/strided.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// As in NumPy and PyTorch, a NaN wins both ways.
Kernel arg_extreme(const Node& node) {
  const bool largest = node.is("ArgMax");
  const int64_t axis = node.integer("axis", 0);
  const bool keep_dims = node.flag("keepdims", true);
  const bool last = node.flag("select_last_index");
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    const AroundAxis around = around_axis(x.shape(), axis);
    if (around.length == 0 && around.lines() > 0) fail("axis {} of {} is empty", axis, describe(x));
    const Buffer<int64_t> keys = order_keys(x, !largest);
    const Buffer<int64_t> y(around.lines(), 0);
    parallel_for(around.lines(), around.length, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        const int64_t start = around.start_of(line);
        int64_t best = keys[start];
        for (int64_t k = 1; k < around.length; ++k) {
          const int64_t key = keys[start + k * around.inner];
          if (key == best ? last : (key > best) == largest) {
            best = key;
            y[line] = k;
          }
        }
      }
    });
    Shape shape = with_size(x.shape(), axis, 1);
    if (!keep_dims) shape.erase(shape.begin() + normalize_axis(axis, x.rank()));
    return {Tensor(DType::i64, shape, y)};
  };
}

/// Among equals the lower index comes first. NaN is the largest value.
Values top_of(const Tensor& x, int64_t axis, int64_t k, bool largest) {
  const AroundAxis from = around_axis(x.shape(), axis);
  if (k < 0 || k > from.length) fail("k is {}, but axis {} has {} elements", k, axis, from.length);
  const AroundAxis to{from.outer, k, from.inner};
  const Shape shape = with_size(x.shape(), axis, k);
  const Buffer<int64_t> keys = order_keys(x);
  const Buffer<int64_t> indices(count_of(shape));
  const Buffer<int64_t> offsets(count_of(shape));
  parallel_for(k == 0 ? 0 : from.lines(), from.length, [&](int64_t begin, int64_t end) {
    std::vector<std::pair<int64_t, int64_t>> ranked;
    for (int64_t line = begin; line < end; ++line) {
      const int64_t start = from.start_of(line);
      ranked.clear();
      for (int64_t i = 0; i < from.length; ++i) {
        const int64_t key = keys[start + i * from.inner];
        ranked.emplace_back(largest ? ~key : key, i);
      }
      std::partial_sort(ranked.begin(), ranked.begin() + k, ranked.end());
      for (int64_t i = 0; i < k; ++i) {
        const int64_t at = to.start_of(line) + i * to.inner;
        indices[at] = ranked[i].second;
        offsets[at] = start + ranked[i].second * from.inner;
      }
    }
  });
  return {take(x, shape, offsets), Tensor(DType::i64, shape, indices)};
}

/// `sorted = 0` leaves the order open, so the sorted one is right for it too.
Kernel top_k(const Node& node) {
  const int64_t axis = node.integer("axis", -1);
  const bool largest = node.flag("largest", true);
  const auto fixed = node.opset < 10 ? std::optional(node.integer("k")) : std::nullopt;
  return [=](const Inputs& in) {
    return top_of(in[0], axis, fixed ? *fixed : in[1].integer(), largest);
  };
}

Values unique_slices(const Tensor& x, int64_t axis, bool sorted) {
  const AroundAxis around = around_axis(x.shape(), axis);
  const Buffer<int64_t> keys =
      order_keys(transpose(x.reshaped({around.outer, around.length, around.inner}), {1, 0, 2}));
  const auto before = [&](int64_t a, int64_t b) {
    const auto left = keys.subspan(a * around.lines(), around.lines());
    const auto right = keys.subspan(b * around.lines(), around.lines());
    return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());
  };

  // Each slice is known by the index at which its value first occurs.
  const Buffer<int64_t> inverse(around.length);
  std::map<int64_t, int64_t, decltype(before)> places(before);
  for (int64_t i = 0; i < around.length; ++i) inverse[i] = places.try_emplace(i).first->first;
  std::vector<int64_t> firsts;
  for (const auto& entry : places) firsts.push_back(entry.first);
  if (!sorted) std::sort(firsts.begin(), firsts.end());

  const int64_t count = std::ssize(firsts);
  for (int64_t place = 0; place < count; ++place) places[firsts[place]] = place;
  const Buffer<int64_t> counts(count, 0);
  for (int64_t& index : inverse) {
    index = places[index];
    ++counts[index];
  }
  return {select_along(x, axis, firsts), Tensor::of_integers(DType::i64, {count}, firsts),
          Tensor(DType::i64, {around.length}, inverse), Tensor(DType::i64, {count}, counts)};
}

Kernel unique(const Node& node) {
  const bool sorted = node.flag("sorted", true);
  const bool flat = !node.has("axis");
  const int64_t axis = node.integer("axis", 0);
  return [=](const Inputs& in) {
    return unique_slices(flat ? in[0].reshaped({in[0].size()}) : in[0], axis, sorted);
  };
}

}  // namespace

std::vector<Operator> ordering_operators() {
  using enum Rounding;
  return {
      {"ArgMax", arg_extreme, discrete},
      {"ArgMin", arg_extreme, discrete},
      {"TopK", top_k, discrete},
      {"Unique", unique, discrete},
  };
}

}  // namespace onnxwhy
