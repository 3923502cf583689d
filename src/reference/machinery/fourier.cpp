#include "reference/machinery/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "support/error.h"
#include "support/limits.h"

namespace onnxwhy {
namespace {

/// The tables and one thread's work space take at most this much for each point.
constexpr int64_t kBytesPerPoint = 12 * sizeof(Complex);

/// exp(-2 pi i k / n). Whole quarter turns are taken out of the angle, so that they stay exact.
Complex root_of_unity(int64_t k, int64_t n) {
  const double angle =
      std::numbers::pi / 2 * static_cast<double>(4 * k % n) / static_cast<double>(n);
  Complex root(std::cos(angle), -std::sin(angle));
  for (int64_t quarter = 0; quarter < 4 * k / n; ++quarter) root = {root.imag(), -root.real()};
  return root;
}

/// Without the slow recovery of infinities that `operator*` has.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

Fourier::Fourier(int64_t length) {
  if (length < 1) fail("the length of a transform must be positive, not {}", length);
  if (length > limits().tensor_bytes / kBytesPerPoint) {
    fail<LimitExceeded>("a transform of {} points needs more than --max-tensor-bytes allows",
                        length);
  }
  const bool direct = std::has_single_bit(static_cast<uint64_t>(length));
  const int64_t size = direct ? length : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length));
  for (int64_t k = 0; k < size / 2; ++k) roots_.push_back(root_of_unity(k, size));
  if (direct) return;

  chirp_spectrum_.resize(size);
  for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
    chirp_.push_back(root_of_unity(square, 2 * length));
    chirp_spectrum_[k] = std::conj(chirp_[k]) / static_cast<double>(size);
    chirp_spectrum_[(size - k) % size] = chirp_spectrum_[k];
  }
  transform_power_of_two(chirp_spectrum_);
}

void Fourier::transform(std::span<Complex> signal) const {
  if (chirp_.empty()) return transform_power_of_two(signal);
  std::vector<Complex> work(chirp_spectrum_.size());
  std::transform(signal.begin(), signal.end(), chirp_.begin(), work.begin(), times);
  transform_power_of_two(work);
  // A transform between two conjugations is the inverse one.
  for (size_t k = 0; k < work.size(); ++k) work[k] = std::conj(times(work[k], chirp_spectrum_[k]));
  transform_power_of_two(work);
  for (size_t k = 0; k < signal.size(); ++k) signal[k] = times(std::conj(work[k]), chirp_[k]);
}

void Fourier::transform_power_of_two(std::span<Complex> signal) const {
  const size_t size = signal.size();
  for (size_t i = 1, mirrored = 0; i < size; ++i) {
    size_t bit = size / 2;
    for (; (mirrored & bit) != 0; bit /= 2) mirrored ^= bit;
    mirrored |= bit;
    if (i < mirrored) std::swap(signal[i], signal[mirrored]);
  }
  for (size_t half = 1; half < size; half *= 2) {
    const size_t stride = size / (2 * half);
    for (size_t start = 0; start < size; start += 2 * half) {
      for (size_t k = 0; k < half; ++k) {
        const Complex turned = times(signal[start + half + k], roots_[k * stride]);
        signal[start + half + k] = signal[start + k] - turned;
        signal[start + k] += turned;
      }
    }
  }
}

}  // namespace onnxwhy
