#include "reference/machinery/vector_math.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

// Highway includes this file again for each target. Code that runs at start-up must not be among
// them: it would use instructions that the processor may lack.
#ifndef ONNXWHY_ERF_TABLE
#define ONNXWHY_ERF_TABLE
namespace onnxwhy::vector_math {
namespace {

/// erf, erfc and their slope at the knots k / kDensity.
struct ErfTable {
  static constexpr int kDensity = 128;
  static constexpr int kReach = 6;  // erf(6) rounds to 1
  static constexpr int kKnots = kDensity * kReach + 1;

  ErfTable() {
    for (int k = 0; k < kKnots; ++k) {
      const double knot = static_cast<double>(k) / kDensity;
      erf[k] = std::erf(knot);
      erfc[k] = std::erfc(knot);
      slope[k] = 2 * std::numbers::inv_sqrtpi * std::exp(-knot * knot);
    }
  }

  std::array<double, kKnots> erf, erfc, slope;
};
const ErfTable kErfTable;

}  // namespace
}  // namespace onnxwhy::vector_math
#endif

#include "reference/machinery/vector_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/machinery/vector_math.cpp"
#include <hwy/foreach_target.h>
// These two must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace onnxwhy::vector_math::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);
constexpr double kInfinity = std::numeric_limits<double>::infinity();

HWY_INLINE Vector all(double value) { return hn::Set(kTag, value); }

/// A function has a vector form, which is valid on [kLow, kHigh], and a scalar one for the rest.
template <class Function>
HWY_INLINE Vector evaluate(Vector x) {
  const auto valid = hn::And(hn::Ge(x, all(Function::kLow)), hn::Le(x, all(Function::kHigh)));
  const Vector y = Function::vector(hn::IfThenElse(valid, x, all(1)));
  if (HWY_LIKELY(hn::AllTrue(kTag, valid))) return y;

  std::array<double, kLanes> xs;
  std::array<double, kLanes> ys;
  hn::StoreU(x, kTag, xs.data());
  hn::StoreU(y, kTag, ys.data());
  for (size_t i = 0; i < kLanes; ++i) {
    if (!(xs[i] >= Function::kLow && xs[i] <= Function::kHigh)) ys[i] = Function::scalar(xs[i]);
  }
  return hn::LoadU(kTag, ys.data());
}

template <class Function>
void apply(std::span<const double> x, std::span<double> y) {
  for (size_t i = 0; i < x.size(); i += kLanes) {
    const size_t left = x.size() - i;
    const bool whole = left >= kLanes;
    const Vector result =
        evaluate<Function>(whole ? hn::LoadU(kTag, &x[i]) : hn::LoadNOr(all(1), kTag, &x[i], left));
    whole ? hn::StoreU(result, kTag, &y[i]) : hn::StoreN(result, kTag, &y[i], left);
  }
}

struct WholeLine {
  static constexpr double kLow = -kInfinity;
  static constexpr double kHigh = kInfinity;
  static double scalar(double nan) { return nan; }
};

struct Exp {
  static constexpr double kLow = -kInfinity;
  static constexpr double kHigh = 706;       // where Highway's guarantee ends
  static constexpr double kVanishes = -800;  // exp is 0 from -745.2 down
  static HWY_INLINE Vector vector(Vector x) {
    // Masked scores are common, and arithmetic that underflows is slow.
    const auto live = hn::Gt(x, all(kVanishes));
    return hn::IfThenElseZero(live, hn::Exp(kTag, hn::IfThenElseZero(live, x)));
  }
  static double scalar(double x) { return std::exp(x); }
};

struct Expm1 {
  static constexpr double kLow = -kInfinity;
  static constexpr double kHigh = Exp::kHigh;
  static constexpr double kSettles = -40;  // the result is -1 from -37.5 down
  static HWY_INLINE Vector vector(Vector x) { return hn::Expm1(kTag, hn::Max(x, all(kSettles))); }
  static double scalar(double x) { return std::expm1(x); }
};

struct Log {
  static constexpr double kLow = std::numeric_limits<double>::min();
  static constexpr double kHigh = std::numeric_limits<double>::max();
  static HWY_INLINE Vector vector(Vector x) { return hn::Log(kTag, x); }
  static double scalar(double x) { return std::log(x); }
};

struct Tanh : WholeLine {
  static HWY_INLINE Vector vector(Vector x) { return hn::Tanh(kTag, x); }
};

struct Sigmoid : WholeLine {
  static HWY_INLINE Vector vector(Vector x) {
    const Vector small = Exp::vector(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, all(0)), small, all(1)), hn::Add(all(1), small));
  }
};

struct Softplus : WholeLine {
  static HWY_INLINE Vector vector(Vector x) {
    return hn::Add(hn::Max(x, all(0)), hn::Log1p(kTag, Exp::vector(hn::Neg(hn::Abs(x)))));
  }
};

struct FromKnot {
  hn::Vec<hn::RebindToSigned<Doubles>> index;
  Vector rise;  ///< erf(x) - erf(knot)
};

/// Taylor's series around the knot nearest to 0 <= x <= kReach.
template <int kDegree>
HWY_INLINE FromKnot from_nearest_knot(Vector x) {
  const Vector scaled = hn::Round(hn::Mul(x, all(ErfTable::kDensity)));
  const Vector knot = hn::Mul(scaled, all(1.0 / ErfTable::kDensity));
  const Vector step = hn::Sub(x, knot);
  const Vector a = hn::Mul(all(-2), hn::Mul(knot, step));
  const Vector b = hn::Mul(all(-2), hn::Mul(step, step));

  // Term n is (-step)^n H_n(knot), which follows Hermite's recurrence, over (n + 1)!.
  Vector previous = all(1);
  Vector term = a;
  Vector series = hn::Mul(term, all(0.5));
  double factorial = 2;
#pragma GCC unroll 8
  for (int n = 1; n < kDegree; ++n) {
    const Vector next = hn::MulAdd(a, term, hn::Mul(hn::Mul(b, all(n)), previous));
    previous = term;
    term = next;
    factorial *= n + 2;
    series = hn::MulAdd(term, all(1 / factorial), series);
  }
  const auto index = hn::ConvertInRangeTo(hn::RebindToSigned<Doubles>(), scaled);
  const Vector slope = hn::GatherIndex(kTag, kErfTable.slope.data(), index);
  return {index, hn::Mul(slope, hn::MulAdd(step, series, step))};
}

struct Erf : WholeLine {
  static HWY_INLINE Vector vector(Vector x) {
    const auto [index, rise] = from_nearest_knot<6>(hn::Min(hn::Abs(x), all(ErfTable::kReach)));
    return hn::CopySignToAbs(hn::Add(hn::GatherIndex(kTag, kErfTable.erf.data(), index), rise), x);
  }
};

struct NormalCdf {
  static constexpr double kLow = -ErfTable::kReach * std::numbers::sqrt2;
  static constexpr double kHigh = kInfinity;
  static constexpr double kScale = std::numbers::sqrt2 / 2;
  static HWY_INLINE Vector vector(Vector x) {
    const auto [index, rise] =
        from_nearest_knot<8>(hn::Min(hn::Mul(hn::Abs(x), all(kScale)), all(ErfTable::kReach)));
    const Vector erfc = hn::Sub(hn::GatherIndex(kTag, kErfTable.erfc.data(), index), rise);
    const Vector tail = hn::Mul(all(0.5), erfc);
    return hn::IfThenElse(hn::Lt(x, all(0)), tail, hn::Sub(all(1), tail));
  }
  static double scalar(double x) { return 0.5 * std::erfc(-x * kScale); }
};

void exp_of(std::span<const double> x, std::span<double> y) { apply<Exp>(x, y); }
void expm1_of(std::span<const double> x, std::span<double> y) { apply<Expm1>(x, y); }
void log_of(std::span<const double> x, std::span<double> y) { apply<Log>(x, y); }
void tanh_of(std::span<const double> x, std::span<double> y) { apply<Tanh>(x, y); }
void erf_of(std::span<const double> x, std::span<double> y) { apply<Erf>(x, y); }
void sigmoid_of(std::span<const double> x, std::span<double> y) { apply<Sigmoid>(x, y); }
void softplus_of(std::span<const double> x, std::span<double> y) { apply<Softplus>(x, y); }
void normal_cdf_of(std::span<const double> x, std::span<double> y) { apply<NormalCdf>(x, y); }

double sum_of(std::span<const double> x) {
  Vector even = all(0);
  Vector odd = all(0);
  size_t i = 0;
  for (; i + 2 * kLanes <= x.size(); i += 2 * kLanes) {
    even = hn::Add(even, hn::LoadU(kTag, &x[i]));
    odd = hn::Add(odd, hn::LoadU(kTag, &x[i + kLanes]));
  }
  double total = hn::ReduceSum(kTag, hn::Add(even, odd));
  for (; i < x.size(); ++i) total += x[i];
  return total;
}

}  // namespace
}  // namespace onnxwhy::vector_math::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace onnxwhy::vector_math {

HWY_EXPORT(exp_of);
HWY_EXPORT(expm1_of);
HWY_EXPORT(log_of);
HWY_EXPORT(tanh_of);
HWY_EXPORT(erf_of);
HWY_EXPORT(sigmoid_of);
HWY_EXPORT(softplus_of);
HWY_EXPORT(normal_cdf_of);
HWY_EXPORT(sum_of);

using Source = std::span<const double>;
using Target = std::span<double>;

void exp(Source x, Target y) { HWY_DYNAMIC_DISPATCH(exp_of)(x, y); }
void expm1(Source x, Target y) { HWY_DYNAMIC_DISPATCH(expm1_of)(x, y); }
void log(Source x, Target y) { HWY_DYNAMIC_DISPATCH(log_of)(x, y); }
void tanh(Source x, Target y) { HWY_DYNAMIC_DISPATCH(tanh_of)(x, y); }
void erf(Source x, Target y) { HWY_DYNAMIC_DISPATCH(erf_of)(x, y); }
void sigmoid(Source x, Target y) { HWY_DYNAMIC_DISPATCH(sigmoid_of)(x, y); }
void softplus(Source x, Target y) { HWY_DYNAMIC_DISPATCH(softplus_of)(x, y); }
void normal_cdf(Source x, Target y) { HWY_DYNAMIC_DISPATCH(normal_cdf_of)(x, y); }
double sum(Source x) { return HWY_DYNAMIC_DISPATCH(sum_of)(x); }

}  // namespace onnxwhy::vector_math
#endif
