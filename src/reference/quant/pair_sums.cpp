#include "reference/quant/pair_sums.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "reference/machinery/vector_targets.h"
#include "support/parallel.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/quant/pair_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace onnxwhy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Adds to `changes` what saturation does to one pair of weights against two rows of codes, and
/// returns how many sums it changes. `changes` has room for a whole last vector.
int64_t add_pair_changes(const uint8_t* codes, int64_t width, const int8_t* pair,
                         int32_t* changes) {
  const hn::ScalableTag<int32_t> sums;
  const hn::Repartition<int16_t, decltype(sums)> products;
  const hn::Rebind<uint8_t, decltype(products)> bytes;
  const auto lanes = static_cast<int64_t>(hn::Lanes(products));
  const auto first_weight = hn::Set(products, pair[0]);
  const auto second_weight = hn::Set(products, pair[1]);

  int64_t changed = 0;
  for (int64_t at = 0; at < width; at += lanes) {
    const auto first =
        hn::Mul(hn::PromoteTo(products, hn::LoadN(bytes, codes + at, width - at)), first_weight);
    const auto second = hn::Mul(
        hn::PromoteTo(products, hn::LoadN(bytes, codes + width + at, width - at)), second_weight);
    // The true change fits in 16 bits, so it survives the wrapping of the plain sum.
    const auto change = hn::Sub(hn::SaturatedAdd(first, second), hn::Add(first, second));
    changed += static_cast<int64_t>(hn::CountTrue(products, hn::Ne(change, hn::Zero(products))));

    int32_t* lower = changes + at;
    int32_t* upper = lower + lanes / 2;
    hn::StoreU(hn::Add(hn::LoadU(sums, lower), hn::PromoteLowerTo(sums, change)), sums, lower);
    hn::StoreU(hn::Add(hn::LoadU(sums, upper), hn::PromoteUpperTo(sums, change)), sums, upper);
  }
  return changed;
}

}  // namespace
}  // namespace onnxwhy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace onnxwhy {
namespace {

HWY_EXPORT(add_pair_changes);

/// At least the 16-bit lanes of any target.
constexpr int64_t kMostLanes = 128;

std::vector<uint8_t> largest_of_rows(const PairedProduct& product) {
  std::vector<uint8_t> largest(product.depth);
  for (int64_t row = 0; row < product.depth; ++row) {
    const uint8_t* codes = product.codes + row * product.width;
    uint8_t most = 0;
    for (int64_t i = 0; i < product.width; ++i) most = std::max(most, codes[i]);
    largest[row] = most;
  }
  return largest;
}

}  // namespace

SaturationCounts& SaturationCounts::operator+=(const SaturationCounts& other) {
  pair_sums += other.pair_sums;
  saturated_pair_sums += other.saturated_pair_sums;
  saturated_elements += other.saturated_elements;
  return *this;
}

SaturationCounts saturate_pair_sums(const PairedProduct& product, const SumsView& sums) {
  const int64_t depth = product.depth;
  const int64_t width = product.width;
  const std::vector<uint8_t> largest = largest_of_rows(product);
  SaturationCounts total{.pair_sums = product.height * (depth / 2) * width};
  std::mutex mutex;

  parallel_for(product.height, depth + width, [&](int64_t begin, int64_t end) {
    SaturationCounts counts;
    std::vector<int32_t> changes(width + kMostLanes);
    for (int64_t row = begin; row < end; ++row) {
      const int8_t* weights = product.weights + row * depth;
      int64_t changed = 0;
      for (int64_t k = 0; k + 1 < depth; k += 2) {
        if (!can_saturate(weights[k], weights[k + 1], largest[k], largest[k + 1])) continue;
        changed += HWY_DYNAMIC_DISPATCH(add_pair_changes)(product.codes + k * width, width,
                                                          weights + k, changes.data());
      }
      if (changed == 0) continue;
      counts.saturated_pair_sums += changed;
      for (int64_t column = 0; column < width; ++column) {
        sums.data[row * sums.row_step + column * sums.column_step] += changes[column];
        counts.saturated_elements += changes[column] != 0 ? 1 : 0;
        changes[column] = 0;
      }
    }
    const std::scoped_lock lock(mutex);
    total += counts;
  });
  return total;
}

}  // namespace onnxwhy
#endif
