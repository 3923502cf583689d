#include "reference/machinery/numbers.h"

#include <bit>
#include <cmath>
#include <limits>

#include "support/error.h"

namespace onnxwhy {
namespace {

constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();

int64_t order_key(double value, bool nan_is_lowest) {
  if (std::isnan(value)) return nan_is_lowest ? kLowest : kHighest;
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

}  // namespace

int64_t truncate_to(DType type, double value) {
  if (type == DType::boolean) return static_cast<int64_t>(value != 0);
  if (type == DType::u64 && value >= 0x1p63 && value < 0x1p64) {
    return static_cast<int64_t>(static_cast<uint64_t>(value));
  }
  const bool wide = type == DType::i64 || type == DType::u64 || type == DType::u32;
  if (std::abs(value) < (wide ? 0x1p63 : 0x1p31)) return wrap_to(type, static_cast<int64_t>(value));
  return wrap_to(type, wide ? kLowest : std::numeric_limits<int32_t>::min());
}

Tensor from_reals(DType type, Shape shape, const Buffer<double>& values) {
  if (is_float(type)) return {type, std::move(shape), values};
  const Buffer<int64_t> integers(std::ssize(values));
  for (size_t i = 0; i < values.size(); ++i) integers[i] = truncate_to(type, values[i]);
  return from_integers(type, std::move(shape), integers);
}

Tensor from_integers(DType type, Shape shape, const Buffer<int64_t>& values) {
  if (!is_integer(type) && type != DType::boolean) {
    fail("a number cannot be of type {} here", name_of(type));
  }
  if (bits_of(type) < 64) {
    for (int64_t& value : values) value = wrap_to(type, value);
  }
  return {type, std::move(shape), values};
}

Tensor convert(const Tensor& x, DType type) {
  if (x.type() == type) return x;
  if (is_float(x.type()) && is_float(type)) return x.retyped(type);
  if (is_float(x.type()) || is_float(type)) {
    const Buffer<double> values(x.size());
    x.read_reals(0, values);
    return from_reals(type, x.shape(), values);
  }
  const auto integers = x.integers();
  const Buffer<int64_t> values(x.size());
  std::copy(integers.begin(), integers.end(), values.begin());
  return from_integers(type, x.shape(), values);
}

void require_same_type(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) {
    fail("the inputs must have one type, but are {} and {}", describe(a), describe(b));
  }
}

Buffer<int64_t> order_keys(const Tensor& x, bool nan_is_lowest) {
  const Buffer<int64_t> keys(x.size());
  if (x.type() == DType::string) {
    const auto strings = x.strings();
    std::vector<std::string_view> sorted(strings.begin(), strings.end());
    std::sort(sorted.begin(), sorted.end());
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i] = std::lower_bound(sorted.begin(), sorted.end(), strings[i]) - sorted.begin();
    }
  } else if (is_float(x.type())) {
    const auto values = x.reals();
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = order_key(values[i], nan_is_lowest);
  } else {
    const auto values = x.integers();
    const int64_t flip = x.type() == DType::u64 ? kLowest : 0;
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = values[i] ^ flip;
  }
  return keys;
}

}  // namespace onnxwhy
