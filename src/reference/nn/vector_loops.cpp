#include "reference/nn/vector_loops.h"

#include <array>
#include <limits>
#include <numbers>

#include "reference/machinery/vector_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/nn/vector_loops.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace onnxwhy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;

constexpr Doubles kD;
constexpr size_t kLanes = hn::MaxLanes(kD);
/// Independent chains in a loop, to hide the latency of an addition.
constexpr size_t kChains = 4;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// 1 / n! up to n = 13: the next term is below 1e-17 for |r| <= ln(2) / 2.
constexpr auto kSeries = [] {
  std::array<double, 14> terms{1};
  for (size_t n = 1; n < terms.size(); ++n) terms[n] = terms[n - 1] / static_cast<double>(n);
  return terms;
}();

/// Folds `values` into vectors with `step(total, vector)`, and those with `join`. The last vector
/// is filled up with `neutral`.
template <class Step, class Join>
HWY_INLINE Vector fold(std::span<const double> values, double start, double neutral, Step step,
                       Join join) {
  const double* data = values.data();
  Vector a = hn::Set(kD, start);
  Vector b = a;
  Vector c = a;
  Vector d = a;
  size_t i = 0;
  for (; i + kChains * kLanes <= values.size(); i += kChains * kLanes) {
    a = step(a, hn::LoadU(kD, data + i));
    b = step(b, hn::LoadU(kD, data + i + kLanes));
    c = step(c, hn::LoadU(kD, data + i + 2 * kLanes));
    d = step(d, hn::LoadU(kD, data + i + 3 * kLanes));
  }
  for (; i < values.size(); i += kLanes) {
    a = step(a, hn::LoadNOr(hn::Set(kD, neutral), kD, data + i, values.size() - i));
  }
  return join(join(a, b), join(c, d));
}

/// into = `map(values)`. The last vector is filled up with `neutral`.
template <class Map>
HWY_INLINE void transform(std::span<const double> values, double neutral, double* into, Map map) {
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    hn::StoreU(map(hn::LoadU(kD, values.data() + i)), kD, into + i);
  }
  if (const size_t rest = values.size() - i; rest > 0) {
    hn::StoreN(map(hn::LoadNOr(hn::Set(kD, neutral), kD, values.data() + i, rest)), kD, into + i,
               rest);
  }
}

/// Folds the taps of each output with `step(total, vector, tap)`.
template <class Step>
HWY_INLINE void fold_taps(const double* source, std::span<const int64_t> offsets, double start,
                          std::span<double> into, Step step) {
  size_t i = 0;
  for (; i + kChains * kLanes <= into.size(); i += kChains * kLanes) {
    Vector a = hn::Set(kD, start);
    Vector b = a;
    Vector c = a;
    Vector d = a;
    for (size_t tap = 0; tap < offsets.size(); ++tap) {
      const double* from = source + offsets[tap] + i;
      a = step(a, hn::LoadU(kD, from), tap);
      b = step(b, hn::LoadU(kD, from + kLanes), tap);
      c = step(c, hn::LoadU(kD, from + 2 * kLanes), tap);
      d = step(d, hn::LoadU(kD, from + 3 * kLanes), tap);
    }
    hn::StoreU(a, kD, &into[i]);
    hn::StoreU(b, kD, &into[i + kLanes]);
    hn::StoreU(c, kD, &into[i + 2 * kLanes]);
    hn::StoreU(d, kD, &into[i + 3 * kLanes]);
  }
  for (; i < into.size(); i += kLanes) {
    const size_t rest = into.size() - i;
    Vector a = hn::Set(kD, start);
    for (size_t tap = 0; tap < offsets.size(); ++tap) {
      a = step(a, hn::LoadN(kD, source + offsets[tap] + i, rest), tap);
    }
    hn::StoreN(a, kD, &into[i], rest);
  }
}

double sum_about(std::span<const double> values, double center) {
  const auto add = [](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); };
  const auto step = [center](Vector total, Vector x)
                        HWY_ATTR { return hn::Add(total, hn::Sub(x, hn::Set(kD, center))); };
  return hn::ReduceSum(kD, fold(values, 0, center, step, add));
}

double sum_squares_about(std::span<const double> values, double center) {
  const auto add = [](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); };
  const auto step = [center](Vector total, Vector x) HWY_ATTR {
    const Vector deviation = hn::Sub(x, hn::Set(kD, center));
    return hn::MulAdd(deviation, deviation, total);
  };
  return hn::ReduceSum(kD, fold(values, 0, center, step, add));
}

double largest_in(std::span<const double> values) {
  const auto larger = [](Vector a, Vector b) HWY_ATTR { return hn::Max(a, b); };
  return hn::ReduceMax(kD, fold(values, -kInfinity, -kInfinity, larger, larger));
}

void shift_and_scale(std::span<const double> values, double center, double factor, double offset,
                     double* into) {
  transform(values, 0, into, [=](Vector x) HWY_ATTR {
    return hn::MulAdd(hn::Sub(x, hn::Set(kD, center)), hn::Set(kD, factor), hn::Set(kD, offset));
  });
}

/// exp(x) = 2^k exp(r) for x <= 0, in half the time of the general one.
HWY_INLINE Vector exp_of_negative(Vector x) {
  constexpr double kVanishes = -746;
  constexpr double kLn2High = 0x1.62e42feep-1;  // short, so that k times it is exact
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  // Adding it leaves the biased exponent of 2^(k + 64) in the low bits. The 64 keeps that normal.
  constexpr double kExponentMaker = 0x1.8p52 + 1023 + 64;
  const auto all = [](double value) HWY_ATTR { return hn::Set(kD, value); };

  const auto vanishes = hn::Lt(x, all(kVanishes));
  x = hn::IfThenZeroElse(vanishes, x);
  const Vector exponent = hn::MulAdd(x, all(std::numbers::log2e), all(kExponentMaker));
  const Vector k = hn::Sub(exponent, all(kExponentMaker));
  const Vector r = hn::NegMulAdd(k, all(kLn2Low), hn::NegMulAdd(k, all(kLn2High), x));
  const Vector power =
      hn::BitCast(kD, hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<Doubles>(), exponent)));

  // Taylor's series, as two chains that run side by side.
  const Vector square = hn::Mul(r, r);
  Vector even = all(kSeries[kSeries.size() - 2]);
  Vector odd = all(kSeries.back());
  HWY_UNROLL(8)
  for (size_t n = kSeries.size() - 4; n >= 2; n -= 2) {
    even = hn::MulAdd(even, square, all(kSeries[n]));
    odd = hn::MulAdd(odd, square, all(kSeries[n + 1]));
  }
  const Vector excess = hn::MulAdd(hn::MulAdd(odd, r, even), square, r);
  const Vector scale = hn::IfThenZeroElse(vanishes, power);
  return hn::Mul(hn::MulAdd(excess, scale, scale), all(0x1p-64));
}

double exp_below(std::span<const double> values, double top, double* into) {
  Vector total = hn::Zero(kD);
  // The next row is fetched while this one is computed. A prefetch may point anywhere.
  auto ahead = reinterpret_cast<uintptr_t>(values.data() + values.size());
  transform(values, -kInfinity, into, [&total, &ahead, top](Vector x) HWY_ATTR {
    __builtin_prefetch(reinterpret_cast<void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
    ahead += sizeof(Vector);
    const Vector y = exp_of_negative(hn::Sub(x, hn::Set(kD, top)));
    total = hn::Add(total, y);
    return y;
  });
  return hn::ReduceSum(kD, total);
}

void weigh_taps(const double* source, std::span<const int64_t> offsets, const double* weights,
                double start, std::span<double> into) {
  fold_taps(source, offsets, start, into, [weights](Vector total, Vector x, size_t tap) HWY_ATTR {
    return hn::MulAdd(x, hn::Set(kD, weights[tap]), total);
  });
}

void largest_of_taps(const double* source, std::span<const int64_t> offsets,
                     std::span<double> into) {
  fold_taps(source, offsets, -kInfinity, into, [](Vector best, Vector x, size_t) HWY_ATTR {
    return hn::IfThenElse(hn::Or(hn::Gt(x, best), hn::IsNaN(x)), x, best);
  });
}

}  // namespace
}  // namespace onnxwhy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace onnxwhy {

HWY_EXPORT(sum_about);
HWY_EXPORT(sum_squares_about);
HWY_EXPORT(largest_in);
HWY_EXPORT(shift_and_scale);
HWY_EXPORT(exp_below);
HWY_EXPORT(weigh_taps);
HWY_EXPORT(largest_of_taps);

double sum_about(std::span<const double> values, double center) {
  return HWY_DYNAMIC_DISPATCH(sum_about)(values, center);
}

double sum_squares_about(std::span<const double> values, double center) {
  return HWY_DYNAMIC_DISPATCH(sum_squares_about)(values, center);
}

double largest_in(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(largest_in)(values);
}

void shift_and_scale(std::span<const double> values, double center, double factor, double offset,
                     double* into) {
  HWY_DYNAMIC_DISPATCH(shift_and_scale)(values, center, factor, offset, into);
}

double exp_below(std::span<const double> values, double top, double* into) {
  return HWY_DYNAMIC_DISPATCH(exp_below)(values, top, into);
}

void weigh_taps(const double* source, std::span<const int64_t> offsets, const double* weights,
                double start, std::span<double> into) {
  HWY_DYNAMIC_DISPATCH(weigh_taps)(source, offsets, weights, start, into);
}

void largest_of_taps(const double* source, std::span<const int64_t> offsets,
                     std::span<double> into) {
  HWY_DYNAMIC_DISPATCH(largest_of_taps)(source, offsets, into);
}

}  // namespace onnxwhy
#endif
