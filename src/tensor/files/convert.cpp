#include "tensor/files/convert.h"

#include <cmath>

#include "support/error.h"

namespace onnxwhy {
namespace {

/// Beyond it a double may not be the integer that was meant.
constexpr double kLargestExactInteger = 0x1p53;

bool holds(DType type, double value) {
  if (is_float(type)) {
    const double rounded = round_to(type, value);
    return std::isfinite(value) ? std::isfinite(rounded) : std::isnan(value) || rounded == value;
  }
  return value == std::trunc(value) && std::abs(value) <= kLargestExactInteger &&
         wrap_to(type, static_cast<int64_t>(value)) == value && (value >= 0 || is_signed(type));
}

}  // namespace

std::optional<std::string> first_misfit(const Tensor& tensor, DType type) {
  if (tensor.type() == type) return std::nullopt;
  const auto reals = tensor.reals();
  const bool both_whole = is_whole(tensor.type()) && is_whole(type);
  const auto integers = both_whole ? tensor.integers() : Elements<int64_t>();
  // uint64 keeps its upper half in the negative numbers of int64.
  const bool sign_changes = tensor.type() == DType::u64 || type == DType::u64;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const bool fits = both_whole ? wrap_to(type, integers[i]) == integers[i] &&
                                       (integers[i] >= 0 || !sign_changes)
                                 : holds(type, reals[i]);
    if (!fits) return fmt::format("{} at index {}", reals[i], i);
  }
  return std::nullopt;
}

Tensor convert_elements(const Tensor& tensor, DType type) {
  if (is_float(type) == is_float(tensor.type()) && type != DType::boolean &&
      tensor.type() != DType::boolean) {
    return tensor.widened().retyped(type).narrowed();
  }
  // One side is floating or bool, so every value is exact in a double.
  const auto reals = tensor.reals();
  return Tensor::of_reals(type, tensor.shape(), {reals.begin(), reals.end()}).narrowed();
}

}  // namespace onnxwhy
