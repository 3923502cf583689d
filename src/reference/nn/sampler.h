#pragma once

#include "reference/nn/resample.h"

namespace onnxwhy {

/// Reads the channels of an image of any rank at a point between its elements.
class Sampler {
 public:
  enum class Outside : uint8_t { zeros, border, reflection };

  /// Reflection is about the outermost elements' centres if `align_corners`, else their edges.
  Sampler(Shape sizes, Resampling::Filter filter, Outside outside, bool align_corners);

  /// `point` is in indices.
  void move_to(std::span<const double> point);

  double read(const double* channel) const {
    double sum = 0;
    for (const Tap& tap : taps_) sum += tap.weight * channel[tap.index];
    return sum;
  }

 private:
  double reflect(double coordinate, double size) const;
  void add_tap(double index, double weight, int64_t size);
  void add_axis(double coordinate, int64_t size);

  Shape sizes_;
  Resampling::Filter filter_;
  Outside outside_;
  bool align_corners_;
  std::vector<Tap> taps_;
  std::vector<Tap> earlier_;  ///< the taps of the axes before the one being added
};

}  // namespace onnxwhy
