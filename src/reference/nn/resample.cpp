#include "reference/nn/resample.h"

#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/machinery/strided.h"
#include "reference/nn/checks.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

using Coordinates = Resampling::Coordinates;
using Filter = Resampling::Filter;
using Nearest = Resampling::Nearest;

double source_coordinate(const ResizedAxis& axis, const Resampling& how, int64_t index) {
  const auto position = static_cast<double>(index);
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  // One division, so that an exact half or whole stays one. A float32 scale such as 0.6 is only
  // near the ratio that was meant, and the digits beyond float32 must not pick another pixel.
  const auto unscaled = [&](double value) {
    const double quotient = value * axis.per / axis.gain;
    return axis.scale_given && how.filter == Filter::nearest ? round_to(DType::f32, quotient)
                                                             : quotient;
  };
  switch (how.coordinates) {
    case Coordinates::half_pixel:
      return unscaled(position + 0.5) - 0.5;
    case Coordinates::half_pixel_symmetric:
      return (input - 1) / 2 + unscaled(position + 0.5 - output / 2);
    case Coordinates::pytorch_half_pixel:
      return output > 1 ? unscaled(position + 0.5) - 0.5 : 0;
    case Coordinates::align_corners:
      return output > 1 ? position * (input - 1) / (output - 1) : 0;
    case Coordinates::asymmetric:
      return unscaled(position);
    case Coordinates::tf_half_pixel_for_nn:
      return unscaled(position + 0.5);
    case Coordinates::tf_crop_and_resize:
      break;
  }
  if (output <= 1) return (axis.roi_start + axis.roi_end) * (input - 1) / 2;
  return (axis.roi_start * (output - 1 - position) + axis.roi_end * position) * (input - 1) /
         (output - 1);
}

int64_t nearest_index(const ResizedAxis& axis, Nearest mode, double coordinate) {
  if (mode == Nearest::before_opset_11)
    mode = axis.gain < axis.per ? Nearest::ceil : Nearest::floor;
  const double whole = mode == Nearest::prefer_floor  ? std::ceil(coordinate - 0.5)
                       : mode == Nearest::prefer_ceil ? std::floor(coordinate + 0.5)
                       : mode == Nearest::floor       ? std::floor(coordinate)
                                                      : std::ceil(coordinate);
  return static_cast<int64_t>(std::clamp(whole, 0.0, static_cast<double>(axis.input - 1)));
}

void add_filter_taps(const ResizedAxis& axis, const Resampling& how, double coordinate,
                     std::vector<Tap>& taps) {
  const double narrowing = how.antialias ? std::min(axis.gain / axis.per, 1.0) : 1;
  const double reach = (how.filter == Filter::cubic ? 2 : 1) / narrowing;
  const size_t first = taps.size();
  double total = 0;
  const auto last = static_cast<int64_t>(std::floor(coordinate + reach));
  for (auto index = static_cast<int64_t>(std::ceil(coordinate - reach)); index <= last; ++index) {
    const double distance = std::abs(static_cast<double>(index) - coordinate) * narrowing;
    const double weight = how.filter == Filter::cubic ? cubic_weight(distance, how.cubic_a)
                                                      : std::max(1 - distance, 0.0);
    const int64_t inside = std::clamp<int64_t>(index, 0, axis.input - 1);
    if (weight == 0 || (how.exclude_outside && inside != index)) continue;
    taps.push_back({inside, weight});
    total += weight;
  }
  // Nothing inside was in reach, which leaves the edge.
  if (taps.size() == first) {
    taps.push_back({nearest_index(axis, Nearest::floor, coordinate), 1});
    total = 1;
  }
  for (Tap& tap : std::span(taps).subspan(first)) {
    tap.weight = how.absolute ? std::abs(tap.weight / total) : tap.weight / total;
  }
}

/// For each output index its taps. One without any is extrapolated.
struct Taps {
  std::vector<Tap> all;
  std::vector<size_t> starts{0};

  std::span<const Tap> of(int64_t index) const {
    return std::span(all).subspan(starts[index], starts[index + 1] - starts[index]);
  }
};

Taps taps_of(const ResizedAxis& axis, const Resampling& how) {
  const auto last = static_cast<double>(axis.input - 1);
  Taps taps;
  for (int64_t index = 0; index < axis.output; ++index) {
    const double exact = source_coordinate(axis, how, index);
    const double coordinate = exact + axis.drift * (std::abs(exact) + 1);
    if (how.coordinates != Coordinates::tf_crop_and_resize ||
        (coordinate >= 0 && coordinate <= last)) {
      if (how.filter == Filter::nearest) {
        taps.all.push_back({nearest_index(axis, how.nearest, coordinate), 1});
      } else {
        add_filter_taps(axis, how, coordinate, taps.all);
      }
    }
    taps.starts.push_back(taps.all.size());
  }
  return taps;
}

Buffer<double> filter_axis(std::span<const double> x, const Shape& shape, const ResizedAxis& axis,
                           const Resampling& how) {
  const Buffer<double> y(count_of(with_size(shape, axis.axis, axis.output)));
  const AroundAxis around = around_axis(shape, axis.axis);
  const int64_t inner = around.inner;
  const Taps taps = taps_of(axis, how);
  parallel_for(around.outer * axis.output, 4 * inner, [&](int64_t begin, int64_t end) {
    const double* block = x.data() + begin / axis.output * axis.input * inner;
    int64_t index = begin % axis.output;
    for (int64_t row = begin; row < end; ++row) {
      const std::span<const Tap> sources = taps.of(index);
      const double start = sources.empty() ? how.extrapolation : 0;
      double* out = &y[row * inner];
      if (inner == 1) {
        double sum = start;
        for (const Tap& tap : sources) sum += tap.weight * block[tap.index];
        *out = sum;
      } else {
        std::fill_n(out, inner, start);
        for (const Tap tap : sources) {
          for (int64_t i = 0; i < inner; ++i) out[i] += tap.weight * block[tap.index * inner + i];
        }
      }
      if (++index == axis.output) {
        index = 0;
        block += axis.input * inner;
      }
    }
  });
  return y;
}

/// Moves elements of any type, and so keeps int64 exact.
Tensor pick_nearest(Tensor x, const std::vector<ResizedAxis>& axes, const Resampling& how) {
  for (const ResizedAxis& axis : axes) {
    const Buffer<int64_t> indices(axis.output);
    for (int64_t i = 0; i < axis.output; ++i) {
      indices[i] = nearest_index(axis, how.nearest, source_coordinate(axis, how, i));
    }
    x = select_along(x, axis.axis, indices);
  }
  return x;
}

}  // namespace

double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

Tensor resample(const Tensor& x, const std::vector<ResizedAxis>& axes, const Resampling& how) {
  Shape result = x.shape();
  std::vector<ResizedAxis> changed;
  for (const ResizedAxis& axis : axes) {
    result[axis.axis] = axis.output;
    if (!axis.unchanged()) changed.push_back(axis);
  }
  if (count_of(result) == 0) return take(x, result, {});
  if (x.size() == 0) fail("{} is empty and cannot become {}", describe(x), to_string(result));
  if (changed.empty()) return x;

  // The last axis is the slowest to work along, so it goes while the tensor is small.
  std::sort(changed.begin(), changed.end(), [](const ResizedAxis& a, const ResizedAxis& b) {
    const auto turn = [](const ResizedAxis& axis) {
      return axis.output < axis.input ? axis.axis - (int64_t{1} << 32) : -axis.axis;
    };
    return turn(a) < turn(b);
  });
  if (how.filter == Filter::nearest && how.coordinates != Coordinates::tf_crop_and_resize) {
    return pick_nearest(x, changed, how);
  }
  const auto input = x.reals();
  Shape shape = x.shape();
  Buffer<double> y(0);
  for (const ResizedAxis& axis : changed) {
    y = filter_axis(y.empty() ? std::span<const double>(input) : y, shape, axis, how);
    shape[axis.axis] = axis.output;
  }
  return tensor_of(x.type(), result, y);
}

}  // namespace onnxwhy
