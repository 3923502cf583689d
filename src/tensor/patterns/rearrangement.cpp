#include <fmt/ranges.h>

#include <numeric>

#include "tensor/patterns/value_pair.h"

namespace onnxwhy {
namespace {

/// 720 orders. Axes of size 1 do not count.
constexpr size_t kMostPermutedAxes = 6;
/// Differing places on which each candidate is tried before the whole tensor.
constexpr size_t kProbes = 64;
/// Sorting brings even unrelated tensors close. A shuffle must come this much closer than that.
constexpr double kShareOfChance = 0.02;

constexpr std::string_view kMoved = "the same values in other places";

/// A strided view, as a map from its flat indices to those of what it views.
struct View {
  Shape shape;
  Shape strides;
  int64_t start = 0;

  int64_t source_of(int64_t index) const {
    int64_t offset = start;
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += index % shape[axis] * strides[axis];
      index /= shape[axis];
    }
    return offset;
  }
};

View transposed(const Shape& shape, const Shape& order) {
  const Shape strides = strides_of(shape);
  View view;
  for (const int64_t axis : order) {
    view.shape.push_back(shape[axis]);
    view.strides.push_back(strides[axis]);
  }
  return view;
}

class Matcher {
 public:
  explicit Matcher(const ValuePair& pair) : pair_(pair) {
    const int64_t spacing = pair.size() / static_cast<int64_t>(kProbes) + 1;
    for (int64_t i = 0; i < pair.size(); ++i) {
      if (gap_between(pair.expected[i], pair.actual[i]) <= pair.tolerance) continue;
      probes_.push_back(i);
      i += spacing - 1;
    }
  }

  /// Whether `actual` is this view of `expected`, or, if `inverse`, the other way round.
  bool matches(const View& view, bool inverse = false) const {
    const auto& from = inverse ? pair_.actual : pair_.expected;
    const auto& to = inverse ? pair_.expected : pair_.actual;
    const auto agrees = [&](int64_t i) {
      return gap_between(from[view.source_of(i)], to[i]) <= pair_.limit();
    };
    if (!std::all_of(probes_.begin(), probes_.end(), agrees)) return false;
    for (int64_t i = 0; i < pair_.size(); ++i) {
      if (!agrees(i)) return false;
    }
    return true;
  }

 private:
  const ValuePair& pair_;
  std::vector<int64_t> probes_;
};

std::optional<Pattern> find_reversal(const ValuePair& pair, const Matcher& matcher) {
  for (size_t axis = 0; axis < pair.shape.size(); ++axis) {
    View view{pair.shape, strides_of(pair.shape)};
    view.start = (pair.shape[axis] - 1) * view.strides[axis];
    view.strides[axis] *= -1;
    if (pair.shape[axis] < 2 || !matcher.matches(view)) continue;
    const bool colours = pair.shape[axis] == 3 && pair.shape.size() >= 3;
    return Pattern{Pattern::Kind::reversed, fmt::format("reversed along axis {}{}", axis,
                                                        colours ? ", as BGR is to RGB" : "")};
  }
  return std::nullopt;
}

/// Every order of the axes longer than 1, with the others left in place.
std::vector<Shape> axis_orders(const Shape& shape) {
  Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  Shape places = order;
  std::erase_if(places, [&](int64_t axis) { return shape[axis] == 1; });
  std::vector<Shape> orders;
  if (places.size() > kMostPermutedAxes) return orders;
  for (Shape moved = places; std::next_permutation(moved.begin(), moved.end());) {
    for (size_t i = 0; i < places.size(); ++i) order[places[i]] = moved[i];
    orders.push_back(order);
  }
  return orders;
}

/// `order` with the axes of size 1 moved so that it gives exactly `target`, if that can be done.
std::optional<Shape> order_giving(const Shape& shape, const Shape& order, const Shape& target) {
  if (shape.size() != target.size()) return std::nullopt;
  Shape left = order;
  Shape result;
  for (const int64_t size : target) {
    const auto next = std::find_if(left.begin(), left.end(),
                                   [&](int64_t axis) { return (shape[axis] == 1) == (size == 1); });
    if (next == left.end() || shape[*next] != size) return std::nullopt;
    result.push_back(*next);
    left.erase(next);
  }
  return result;
}

std::string describe_order(const Shape& order) {
  std::string_view layouts;
  if (order == Shape{0, 2, 3, 1}) layouts = ", as from NCHW to NHWC";
  if (order == Shape{0, 3, 1, 2}) layouts = ", as from NHWC to NCHW";
  return fmt::format("axes ({}){}", fmt::join(order, ", "), layouts);
}

Shape inverse_of(const Shape& order) {
  Shape inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int64_t>(i);
  return inverse;
}

std::optional<std::string> find_axis_order(const ValuePair& pair, const Matcher& matcher) {
  const std::vector<Shape> orders = axis_orders(pair.shape);
  for (const Shape& order : orders) {
    const auto exact = order_giving(pair.shape, order, pair.actual_shape);
    if (exact && matcher.matches(transposed(pair.shape, order))) return describe_order(*exact);
  }
  for (const Shape& order : orders) {
    if (matcher.matches(transposed(pair.shape, order))) {
      return fmt::format("{}, then read as {}", describe_order(order),
                         to_string(pair.actual_shape));
    }
  }
  for (const Shape& order : axis_orders(pair.actual_shape)) {
    const View view = transposed(pair.actual_shape, order);
    if (matcher.matches(view, true)) {
      return fmt::format("read as {}, then {}", to_string(view.shape),
                         describe_order(inverse_of(order)));
    }
  }
  return std::nullopt;
}

/// NaN last.
std::vector<double> sorted(const Elements<double>& values) {
  std::vector<double> copy(values.begin(), values.end());
  std::sort(copy.begin(),
            std::partition(copy.begin(), copy.end(), [](double x) { return !std::isnan(x); }));
  return copy;
}

bool sums_allow_shuffle(const ValuePair& pair) {
  double net = 0;
  double gross = 0;
  for (int64_t i = 0; i < pair.size(); ++i) {
    const double expected = std::isfinite(pair.expected[i]) ? pair.expected[i] : 0;
    const double actual = std::isfinite(pair.actual[i]) ? pair.actual[i] : 0;
    net += actual - expected;
    gross += std::abs(actual - expected);
  }
  return std::abs(net) <= kShareOfChance * gross;
}

bool is_shuffle(const ValuePair& pair) {
  if (!sums_allow_shuffle(pair)) return false;
  const std::vector<double> expected = sorted(pair.expected);
  const std::vector<double> actual = sorted(pair.actual);
  double sorted_gaps = 0;
  double gaps = 0;
  for (int64_t i = 0; i < pair.size(); ++i) {
    const double sorted_gap = gap_between(expected[i], actual[i]);
    if (sorted_gap > pair.limit()) return false;
    sorted_gaps += sorted_gap;
    const double gap = gap_between(pair.expected[i], pair.actual[i]);
    if (std::isfinite(gap)) gaps += gap;
  }
  // Random changes of size d to n values that span r leave about sqrt(d r / n) after sorting.
  const auto count = static_cast<double>(pair.size());
  const double span = expected[pair.size() * 3 / 4] - expected[pair.size() / 4];
  const double mean_gap = gaps / count;
  const double reach = std::isfinite(span) ? std::max(span, mean_gap) : mean_gap;
  const double chance = std::min(mean_gap, std::sqrt(mean_gap * reach / count));
  return sorted_gaps / count <= kShareOfChance * chance;
}

}  // namespace

std::optional<Pattern> find_rearrangement(const ValuePair& pair) {
  const Matcher matcher(pair);
  if (pair.shape == pair.actual_shape) {
    if (auto pattern = find_reversal(pair, matcher)) return pattern;
  }
  if (const auto order = find_axis_order(pair, matcher)) {
    return Pattern{Pattern::Kind::permuted, fmt::format("{}: {}", kMoved, *order)};
  }
  if (is_shuffle(pair)) return Pattern{Pattern::Kind::permuted, std::string(kMoved)};
  return std::nullopt;
}

}  // namespace onnxwhy
