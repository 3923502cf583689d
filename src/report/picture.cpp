#include "report/picture.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace onnxwhy {
namespace {

/// About the pixels across one panel of the page.
constexpr int64_t kLongestSide = 320;
/// A single axis is cheap to draw, and the scores of a thousand classes should each get a bar.
constexpr int64_t kLongestLine = 1024;
/// More than anyone steps through.
constexpr int64_t kMostSlices = 64;
/// Detail is given up until this many slices fit: the colours of an image, or a few channels.
constexpr int64_t kFewestSlices = 4;
/// A last axis this short, behind two longer ones, holds the colours of an image.
constexpr int64_t kMostColours = 4;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// NaN equals NaN and an infinity equals itself; any other pair with one of them is infinitely far.
double distance(double expected, double actual) {
  if (expected == actual) return 0;
  const double apart = std::abs(actual - expected);
  if (!std::isnan(apart)) return apart;
  return std::isnan(expected) && std::isnan(actual) ? 0 : kInfinity;
}

float to_float(double value) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(std::isfinite(value) ? std::clamp(value, -kLargest, kLargest) : value);
}

Shape index_of(int64_t offset, const Shape& shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return index;
}

/// Sees the tensors as [outer, rows, columns, colours].
class Painter {
 public:
  Painter(const Tensor& expected, const Tensor& actual)
      : shape_(expected.shape()), expected_(expected.reals()), actual_(actual.reals()) {}

  Picture paint(int64_t most_cells) {
    choose_axes();
    choose_steps(most_cells / std::min(picture_.slice_count, kFewestSlices));
    const std::vector<double> largest = survey();

    const int64_t fitting = most_cells / (picture_.rows.cells() * picture_.columns.cells());
    const int64_t kept =
        std::clamp<int64_t>(fitting, 1, std::min(picture_.slice_count, kMostSlices));
    std::vector<int64_t> order(largest.size());
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + kept, order.end(), [&](int64_t a, int64_t b) {
      return largest[a] != largest[b] ? largest[a] > largest[b] : a < b;
    });
    order.resize(kept);
    std::sort(order.begin(), order.end());
    for (const int64_t slice : order) picture_.slices.push_back(draw(slice, largest[slice]));
    return std::move(picture_);
  }

 private:
  void choose_axes() {
    std::vector<Picture::Axis> axes(2);
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      if (shape_[axis] > 1) axes.push_back({static_cast<int64_t>(axis), shape_[axis]});
    }
    const auto is_short = [&](size_t from_end) {
      return axes[axes.size() - from_end].length <= kMostColours;
    };
    if (is_short(1) && !is_short(2) && !is_short(3)) {
      colours_ = axes.back().length;
      axes.pop_back();
    }
    picture_.rows = axes[axes.size() - 2];
    picture_.columns = axes.back();
    picture_.slice_count = static_cast<int64_t>(expected_.size()) / area();
  }

  void choose_steps(int64_t most_cells) {
    Picture::Axis& rows = picture_.rows;
    Picture::Axis& columns = picture_.columns;
    for (int64_t side = rows.length == 1 ? kLongestLine : kLongestSide; side >= 1; --side) {
      rows.step = (rows.length + side - 1) / side;
      columns.step = (columns.length + side - 1) / side;
      if (rows.cells() * columns.cells() <= most_cells) return;
    }
  }

  int64_t area() const { return picture_.rows.length * picture_.columns.length; }
  int64_t origin_of(int64_t slice) const {
    return (slice / colours_ * area() * colours_) + (slice % colours_);
  }

  /// Takes the figures over all elements, and returns each slice's largest difference.
  std::vector<double> survey() {
    constexpr int kMantissaBits = std::numeric_limits<double>::digits - 1;
    constexpr int kBias = std::numeric_limits<double>::max_exponent - 1;
    // By the exponent's bits, as a logarithm for each element would take most of the time.
    std::vector<int64_t> by_exponent((2 * kBias) + 2);
    std::vector<double> largest(picture_.slice_count);
    int64_t worst = 0;
    double worst_distance = 0;
    for (int64_t slice = 0; slice < picture_.slice_count; ++slice) {
      const int64_t end = origin_of(slice) + (area() * colours_);
      for (int64_t at = origin_of(slice); at < end; at += colours_) {
        const double apart = distance(expected_[at], actual_[at]);
        if (apart == 0) {
          ++picture_.equal;
          continue;
        }
        ++by_exponent[std::bit_cast<uint64_t>(apart) >> kMantissaBits];
        largest[slice] = std::max(largest[slice], apart);
        if (apart > worst_distance) {
          worst_distance = apart;
          worst = at;
        }
      }
    }
    picture_.worst = {index_of(worst, shape_), expected_[worst], actual_[worst]};
    picture_.incomparable = by_exponent.back();
    for (int bits = 0; bits <= 2 * kBias; ++bits) {
      if (by_exponent[bits] > 0) picture_.octaves[bits - kBias] = by_exponent[bits];
    }
    return largest;
  }

  /// The offset of the element that differs most in the cell that starts at `top`, `left`.
  int64_t worst_in_cell(int64_t origin, int64_t top, int64_t left) const {
    const Picture::Axis& rows = picture_.rows;
    const Picture::Axis& columns = picture_.columns;
    const int64_t right = std::min(left + columns.step, columns.length);
    int64_t worst = 0;
    double worst_distance = -1;
    for (int64_t row = top; row < std::min(top + rows.step, rows.length); ++row) {
      for (int64_t column = left; column < right; ++column) {
        const int64_t at = origin + (((row * columns.length) + column) * colours_);
        const double apart = distance(expected_[at], actual_[at]);
        if (apart > worst_distance) {
          worst_distance = apart;
          worst = at;
        }
      }
    }
    return worst;
  }

  Picture::Slice draw(int64_t number, double largest) const {
    const int64_t origin = origin_of(number);
    Picture::Slice slice{.origin = index_of(origin, shape_), .largest = largest};
    for (int64_t top = 0; top < picture_.rows.length; top += picture_.rows.step) {
      for (int64_t left = 0; left < picture_.columns.length; left += picture_.columns.step) {
        const int64_t at = worst_in_cell(origin, top, left);
        const double apart = distance(expected_[at], actual_[at]);
        const double difference = actual_[at] < expected_[at] ? -apart : apart;
        slice.expected.push_back(to_float(expected_[at]));
        slice.actual.push_back(to_float(actual_[at]));
        slice.difference.push_back(std::isinf(apart) ? NAN : to_float(difference));
      }
    }
    return slice;
  }

  Shape shape_;
  Elements<double> expected_;
  Elements<double> actual_;
  int64_t colours_ = 1;
  Picture picture_;
};

}  // namespace

Picture picture_of(const Tensor& expected, const Tensor& actual, int64_t most_cells) {
  return Painter(expected, actual).paint(most_cells);
}

}  // namespace onnxwhy
