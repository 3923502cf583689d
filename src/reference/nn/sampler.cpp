#include "reference/nn/sampler.h"

#include <cmath>

#include "support/error.h"

namespace onnxwhy {
namespace {

using Filter = Resampling::Filter;

constexpr double kCubicA = -0.75;
/// The taps multiply with each axis: 4 to the power of this is still quick.
constexpr size_t kMostAxes = 8;

}  // namespace

Sampler::Sampler(Shape sizes, Filter filter, Outside outside, bool align_corners)
    : sizes_(std::move(sizes)), filter_(filter), outside_(outside), align_corners_(align_corners) {
  if (sizes_.size() > kMostAxes) fail<Unsupported>("cannot sample {} spatial axes", sizes_.size());
}

void Sampler::move_to(std::span<const double> point) {
  taps_.assign(1, {0, 1});
  for (size_t axis = 0; axis < sizes_.size(); ++axis) add_axis(point[axis], sizes_[axis]);
}

double Sampler::reflect(double coordinate, double size) const {
  const double low = align_corners_ ? 0 : -0.5;
  const double span = align_corners_ ? size - 1 : size;
  if (span == 0) return 0;
  const double along = std::fmod(std::abs(coordinate - low), 2 * span);
  return low + (along <= span ? along : 2 * span - along);
}

void Sampler::add_tap(double index, double weight, int64_t size) {
  const auto last = static_cast<double>(size - 1);
  if (outside_ == Outside::reflection) index = reflect(index, last + 1);
  if (outside_ == Outside::zeros && (index < 0 || index > last)) return;
  const auto inside = static_cast<int64_t>(std::clamp(index, 0.0, last));
  for (const Tap& tap : earlier_) taps_.push_back({tap.index * size + inside, tap.weight * weight});
}

void Sampler::add_axis(double coordinate, int64_t size) {
  earlier_.swap(taps_);
  taps_.clear();
  const auto length = static_cast<double>(size);
  // Two elements out, every filter reads nothing but padding.
  coordinate = outside_ == Outside::reflection ? reflect(coordinate, length)
                                               : std::clamp(coordinate, -3.0, length + 2);
  if (size == 0 || std::isnan(coordinate)) return;
  if (filter_ == Filter::nearest) {
    add_tap(std::nearbyint(coordinate), 1, size);
    return;
  }
  const int reach = filter_ == Filter::cubic ? 2 : 1;
  for (int step = 1 - reach; step <= reach; ++step) {
    const double index = std::floor(coordinate) + step;
    const double distance = std::abs(index - coordinate);
    add_tap(index, filter_ == Filter::cubic ? cubic_weight(distance, kCubicA) : 1 - distance, size);
  }
}

}  // namespace onnxwhy
