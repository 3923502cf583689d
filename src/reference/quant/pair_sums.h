#pragma once

#include <cstdint>
#include <span>

// x86 without VNNI multiplies uint8 by int8 and adds neighbouring products in one instruction,
// whose 16-bit result saturates.
namespace onnxwhy {

/// Whether codes up to `first_code` and `second_code` can make a pair of weights saturate.
constexpr bool can_saturate(int first, int second, int first_code = UINT8_MAX,
                            int second_code = UINT8_MAX) {
  // With weights of opposite signs the sum is no larger than one product, which always fits.
  const int sum = first * first_code + second * second_code;
  return sum > INT16_MAX || sum < INT16_MIN;
}

/// The operands of sums over `depth` products, which are paired in that order.
struct PairedProduct {
  const uint8_t* codes;   ///< [depth, width]
  const int8_t* weights;  ///< [height, depth]
  int64_t height;
  int64_t depth;
  int64_t width;
};

/// Where the sum of weight row i and code column j is: `data[i * row_step + j * column_step]`.
struct SumsView {
  double* data;
  int64_t row_step;
  int64_t column_step;
};

struct SaturationCounts {
  int64_t pair_sums = 0;
  int64_t saturated_pair_sums = 0;
  int64_t saturated_elements = 0;

  SaturationCounts& operator+=(const SaturationCounts& other);
};

/// Turns exact sums into saturated ones, by adding what each pair that overflows loses.
SaturationCounts saturate_pair_sums(const PairedProduct& product, const SumsView& sums);

}  // namespace onnxwhy
