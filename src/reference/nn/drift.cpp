#include "reference/nn/drift.h"

#include <cmath>

namespace onnxwhy {

Buffer<double> coordinate_scale(const Tensor& y, DType coordinates, size_t axes,
                                const std::function<Tensor(size_t, double)>& drifted) {
  // A coordinate takes about this many roundings. Where the result jumps, as at the edge of a crop,
  // the drift must reach the jump; where it is smooth, the division below takes the factor out.
  constexpr double kRoundings = 4;
  const double share = kRoundings * unit_roundoff(coordinates);
  const double unit = kRoundings * unit_roundoff(y.type());
  const Buffer<double> scale(y.size(), 0.0);
  if (axes == 0) return scale;
  const auto exact = drifted(0, 0).reals();  // `y` may carry noise of its own
  for (size_t axis = 0; axis < axes; ++axis) {
    const auto up = drifted(axis, share).reals();
    const auto down = drifted(axis, -share).reals();
    for (size_t i = 0; i < scale.size(); ++i) {
      const double moved = std::max(std::abs(up[i] - exact[i]), std::abs(down[i] - exact[i]));
      if (std::isfinite(moved)) scale[i] += moved / unit;
    }
  }
  return scale;
}

}  // namespace onnxwhy
