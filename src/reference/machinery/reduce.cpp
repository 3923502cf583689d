#include "reference/machinery/reduce.h"

#include <limits>

#include "reference/machinery/axes.h"
#include "reference/machinery/numbers.h"
#include "reference/machinery/strided.h"
#include "reference/machinery/vector_math.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

int64_t highest_integer(DType type) {
  if (type == DType::boolean) return 1;
  return static_cast<int64_t>(~uint64_t{0} >> (64 - bits_of(type) + (is_signed(type) ? 1 : 0)));
}

/// Calls `work(rule, identity)` for the kind of number in `type`, and types the Buffer it returns.
template <class Work>
Tensor with_fold(Fold fold, DType type, const Shape& shape, Work work) {
  if (is_float(type)) {
    if (fold == Fold::sum) return {type, shape, work(kPlus, 0.0)};
    if (fold == Fold::product) return {type, shape, work(kTimes, 1.0)};
    if (fold == Fold::max) return {type, shape, work(kLarger, -kInfinity)};
    return {type, shape, work(kSmaller, kInfinity)};
  }
  if (!is_integer(type) && type != DType::boolean) fail("{} is no number", name_of(type));
  const auto integers = [&](IntegerRule rule, int64_t identity) {
    return from_integers(type, shape, work(rule, identity));
  };
  const int64_t highest = highest_integer(type);
  if (fold == Fold::sum) return integers(integer_rule(kPlus, type), 0);
  if (fold == Fold::product) return integers(integer_rule(kTimes, type), 1);
  if (fold == Fold::min) return integers(integer_rule(kSmaller, type), highest);
  return integers(integer_rule(kLarger, type), is_signed(type) ? ~highest : 0);
}

Elements<double> elements_like(const Tensor& x, double /*kind*/) { return x.reals(); }
Elements<int64_t> elements_like(const Tensor& x, int64_t /*kind*/) { return x.integers(); }

template <class Rule, class T>
T fold_row(std::span<const T> row, Rule rule, T total) {
  if constexpr (std::is_same_v<const Rule, decltype(kPlus)>) return vector_math::sum(row);
  for (const T value : row) total = rule(total, value);
  return total;
}

template <class Rule, class T>
Buffer<T> fold_lines(const Tensor& x, AroundAxis around, Rule rule, T identity) {
  Buffer<T> y(around.lines(), identity);
  if (x.size() == 0) return y;
  const auto values = elements_like(x, identity);
  parallel_for(around.lines(), around.length, [&](int64_t line, int64_t end) {
    if (around.inner == 1) {
      for (; line < end; ++line) {
        y[line] = fold_row(values.subspan(line * around.length, around.length), rule, identity);
      }
    }
    // Neighbouring lines are folded side by side, so that memory is read in order.
    for (int64_t count = 0; line < end; line += count) {
      count = std::min(around.inner - line % around.inner, end - line);
      T* __restrict totals = &y[line];
      for (int64_t k = 0; k < around.length; ++k) {
        const T* row = &values[around.start_of(line) + k * around.inner];
        for (int64_t i = 0; i < count; ++i) totals[i] = rule(totals[i], row[i]);
      }
    }
  });
  return y;
}

}  // namespace

Tensor reduce(const Tensor& x, std::vector<int64_t> axes, Fold fold) {
  if (axes.empty()) return x;
  std::sort(axes.begin(), axes.end());
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;

  // The folded axes move together, to just before those that already follow them all.
  std::vector<int64_t> order = all_axes(x.rank());
  const int64_t end = axes.back() + 1;
  const int64_t begin = end - std::ssize(axes);
  std::stable_partition(order.begin(), order.begin() + end, [&](int64_t axis) {
    return !std::binary_search(axes.begin(), axes.end(), axis);
  });
  const Tensor grouped = transpose(x, order);
  const AroundAxis around{count_between(grouped.shape(), 0, begin),
                          count_between(grouped.shape(), begin, end),
                          count_between(grouped.shape(), end, x.rank())};
  return with_fold(fold, x.type(), shape, [&](auto rule, auto identity) {
    return fold_lines(grouped, around, rule, identity);
  });
}

Tensor accumulate(const Tensor& x, int64_t axis, Fold fold, bool exclusive, bool reverse) {
  const AroundAxis around = around_axis(x.shape(), axis);
  if (x.size() == 0) return x;
  return with_fold(fold, x.type(), x.shape(), [&]<class T>(auto rule, T identity) {
    const auto values = elements_like(x, identity);
    Buffer<T> y(x.size());
    parallel_for(around.lines(), around.length, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        const int64_t start = around.start_of(line);
        T total = identity;
        for (int64_t k = 0; k < around.length; ++k) {
          const int64_t at = start + (reverse ? around.length - 1 - k : k) * around.inner;
          const T next = rule(total, values[at]);
          y[at] = exclusive ? total : next;
          total = next;
        }
      }
    });
    return y;
  });
}

Tensor fold_into(const Tensor& data, std::span<const int64_t> starts, int64_t width,
                 const Tensor& updates, Fold fold) {
  require_same_type(data, updates);
  return with_fold(fold, data.type(), data.shape(), [&]<class T>(auto rule, T identity) {
    const auto before = elements_like(data, identity);
    const auto values = elements_like(updates, identity);
    Buffer<T> y(data.size());
    std::copy(before.begin(), before.end(), y.begin());
    const T* next = values.data();
    for (const int64_t start : starts) {
      for (T& total : y.subspan(start, width)) total = rule(total, *next++);
    }
    return y;
  });
}

}  // namespace onnxwhy
