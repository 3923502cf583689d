#pragma once

#include <cstdint>
#include <type_traits>

#include "tensor/tensor.h"

// Arithmetic on single elements, and conversions between the kinds of element.
namespace onnxwhy {

/// Integers are computed in uint64, where overflow wraps and is no undefined behaviour.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

/// Rules for two doubles, two int64 or two uint64. A NaN is passed on.
inline constexpr auto kPlus = []<class T>(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); };
inline constexpr auto kMinus = []<class T>(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); };
inline constexpr auto kTimes = []<class T>(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); };
// NOLINTBEGIN(misc-redundant-expression): `b != b` finds a NaN, and costs an integer nothing
inline constexpr auto kLarger = []<class T>(T a, T b) { return ((a < b) | (b != b)) ? b : a; };
inline constexpr auto kSmaller = []<class T>(T a, T b) { return ((b < a) | (b != b)) ? b : a; };
// NOLINTEND(misc-redundant-expression)

/// Integer work is rarely heavy, so it goes through a pointer and is compiled once.
using IntegerRule = int64_t (*)(int64_t, int64_t);

/// A stateless rule as it applies to the elements of `type`.
template <class Rule>
IntegerRule integer_rule(Rule /*rule*/, DType type) {
  if (type == DType::u64) {
    return [](int64_t a, int64_t b) {
      return static_cast<int64_t>(Rule{}(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
    };
  }
  return [](int64_t a, int64_t b) { return static_cast<int64_t>(Rule{}(a, b)); };
}

/// `value` toward zero, as an integer of `type`; for bool, whether it is not zero. Out of range the
/// specification gives no result: this one is that of x86 processors.
int64_t truncate_to(DType type, double value);

/// A tensor of any numeric type from doubles, which are truncated unless it is floating.
Tensor from_reals(DType type, Shape shape, const Buffer<double>& values);
/// An integer or bool tensor from values that are first wrapped, in place, into its range.
Tensor from_integers(DType type, Shape shape, const Buffer<int64_t>& values);

/// The numbers of `x` under another numeric type: truncated or wrapped into an integer type, and
/// not rounded into a floating one.
Tensor convert(const Tensor& x, DType type);

/// Throws unless both have the same element type.
void require_same_type(const Tensor& a, const Tensor& b);

/// Integers that compare as the elements do, for any type. All NaNs are equal, and lie above every
/// number, or below if `nan_is_lowest`.
Buffer<int64_t> order_keys(const Tensor& x, bool nan_is_lowest = false);

}  // namespace onnxwhy
