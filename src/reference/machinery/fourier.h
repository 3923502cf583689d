#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace onnxwhy {

using Complex = std::complex<double>;

/// The discrete Fourier transform of one length, in O(n log n) whatever its factors.
class Fourier {
 public:
  explicit Fourier(int64_t length);

  /// In place: X[k] = sum of x[j] exp(-2 pi i j k / n). Threads may call it at once.
  void transform(std::span<Complex> signal) const;

 private:
  void transform_power_of_two(std::span<Complex> signal) const;

  std::vector<Complex> roots_;
  /// For a length that is no power of two, which Bluestein's algorithm turns into a convolution.
  std::vector<Complex> chirp_;
  std::vector<Complex> chirp_spectrum_;
};

}  // namespace onnxwhy
