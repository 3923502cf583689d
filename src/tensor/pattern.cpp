#include "tensor/pattern.h"

#include <numeric>

#include "support/error.h"
#include "tensor/files/convert.h"
#include "tensor/patterns/value_pair.h"

namespace onnxwhy {
namespace {

/// A pattern accounts for all but this share of the largest difference.
constexpr double kUnexplainedShare = 0.1;
constexpr int64_t kTopK = 5;

double largest_gap(const ValuePair& pair, bool finite_only) {
  double largest = 0;
  for (int64_t i = 0; i < pair.size(); ++i) {
    const double gap = gap_between(pair.expected[i], pair.actual[i]);
    if (!finite_only || std::isfinite(gap)) largest = std::max(largest, gap);
  }
  return largest;
}

Pattern non_finite_pattern(const ValuePair& pair) {
  int64_t nans = 0;
  int64_t infinities = 0;
  int64_t finite = 0;
  for (int64_t i = 0; i < pair.size(); ++i) {
    const double value = pair.actual[i];
    if (gap_between(pair.expected[i], value) <= pair.tolerance) continue;
    nans += std::isnan(value);
    infinities += std::isinf(value);
    finite += std::isfinite(value);
  }
  std::string_view what = "NaN or infinity";
  if (finite == 0 && infinities == 0) what = "NaN";
  if (finite == 0 && nans == 0) what = "infinity";
  const int64_t count = nans + infinities + finite;
  return {
      Pattern::Kind::non_finite,
      fmt::format("{} {} {} of {} elements{}", what, finite == 0 ? "in" : "on one side only, in",
                  count, pair.size(), count < pair.size() ? "; the rest agree" : "")};
}

std::optional<Pattern> constant_pattern(const ValuePair& pair) {
  const auto uniform = [](const Elements<double>& values, double limit) {
    return std::all_of(values.begin(), values.end(),
                       [&](double value) { return gap_between(values[0], value) <= limit; });
  };
  if (pair.size() < 2 || !uniform(pair.actual, 0)) return std::nullopt;
  const std::string rest =
      uniform(pair.expected, 0) ? fmt::format(", in place of {:.6g}", pair.expected[0]) : "";
  return Pattern{Pattern::Kind::constant,
                 fmt::format("one value everywhere: {:.6g}{}", pair.actual[0], rest)};
}

/// The indices of the `k` largest, best first. NaN counts as the largest, and a tie goes to the
/// first, as in argmax.
std::vector<int64_t> best_of(std::span<const double> row, int64_t k) {
  std::vector<int64_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
    if (std::isnan(row[a]) != std::isnan(row[b])) return std::isnan(row[a]);
    return row[a] > row[b] || (!(row[a] < row[b]) && a < b);
  });
  order.resize(k);
  return order;
}

}  // namespace

std::optional<Pattern> find_pattern(const Tensor& expected, const Tensor& actual,
                                    double tolerance) {
  const bool same_shape = expected.shape() == actual.shape();
  const std::string shapes = fmt::format("shape {} in place of {}", to_string(actual.shape()),
                                         to_string(expected.shape()));
  auto other_shape =
      same_shape ? std::nullopt : std::optional(Pattern{Pattern::Kind::shape, shapes});
  if (!is_numeric(expected.type()) || !is_numeric(actual.type()) ||
      expected.size() != actual.size() || expected.size() == 0) {
    return other_shape;
  }

  ValuePair pair{
      .shape = expected.shape(),
      .actual_shape = actual.shape(),
      .expected = expected.reals(),
      .actual = actual.reals(),
      .tolerance = tolerance,
      .roundoff = std::max(unit_roundoff(expected.type()), unit_roundoff(actual.type()))};
  if (largest_gap(pair, false) <= tolerance) {
    if (same_shape) return std::nullopt;
    return Pattern{Pattern::Kind::shape, "the same values in the same order, with " + shapes};
  }
  const double finite_gap = largest_gap(pair, true);
  if (finite_gap <= tolerance) return same_shape ? non_finite_pattern(pair) : other_shape;
  pair.explained = kUnexplainedShare * finite_gap;

  if (auto pattern = find_rearrangement(pair)) return pattern;
  if (!same_shape) return other_shape;
  if (auto pattern = constant_pattern(pair)) return pattern;
  if (auto pattern = find_linear_map(pair)) return pattern;
  return find_region(pair);
}

std::optional<Agreement> decision_agreement(const Tensor& expected, const Tensor& actual) {
  if (!is_float(expected.type()) || !is_float(actual.type()) ||
      expected.shape() != actual.shape() || expected.rank() == 0 || expected.dim(-1) < 2) {
    return std::nullopt;
  }
  const int64_t length = expected.dim(-1);
  Agreement agreement{.rows = expected.size() / length, .k = std::min(kTopK, length)};
  const auto wanted = expected.reals();
  const auto found = actual.reals();
  for (int64_t row = 0; row < agreement.rows; ++row) {
    const auto one = wanted.subspan(row * length, length);
    const auto other = found.subspan(row * length, length);
    const auto best = best_of(one, agreement.k);
    const auto other_best = best_of(other, agreement.k);
    // A row of NaN has index 0 as its best, and must not agree by that chance.
    if (std::isnan(one[best[0]]) != std::isnan(other[other_best[0]])) continue;
    agreement.same_top1 += best[0] == other_best[0];
    agreement.same_topk += std::is_permutation(best.begin(), best.end(), other_best.begin());
  }
  return agreement;
}

}  // namespace onnxwhy
