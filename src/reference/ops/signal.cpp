// Fourier transforms, windows and the mel filter bank.

#include <bit>
#include <cmath>
#include <numbers>

#include "reference/machinery/axes.h"
#include "reference/machinery/elementwise.h"
#include "reference/machinery/fourier.h"
#include "reference/machinery/strided.h"
#include "support/parallel.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

struct Transform {
  int64_t length;
  bool inverse;
  bool onesided;

  /// From half a spectrum to a real signal.
  bool to_real() const { return inverse && onesided; }
  int64_t points_out() const { return onesided && !inverse ? length / 2 + 1 : length; }
};

void transform_line(std::span<Complex> line, const Fourier& fourier, Transform how) {
  if (how.to_real()) {
    for (int64_t k = 1; 2 * k < how.length; ++k) line[how.length - k] = std::conj(line[k]);
  }
  if (how.inverse) std::reverse(line.begin() + 1, line.end());
  fourier.transform(line);
  if (!how.inverse) return;
  for (Complex& point : line) point /= static_cast<double>(how.length);
}

/// The last axis of `x` holds a real part, and perhaps an imaginary one.
Tensor transform_along(const Tensor& x, int64_t axis, Transform how) {
  const int64_t parts_in = x.dim(-1);
  const int64_t parts_out = how.to_real() ? 1 : 2;
  if (parts_in != 1 && parts_in != 2)
    fail("the last axis of {} must have size 1 or 2", describe(x));
  const Fourier fourier(how.length);
  const Shape points(x.shape().begin(), x.shape().end() - 1);
  const AroundAxis from = around_axis(points, axis);
  const AroundAxis to{from.outer, how.points_out(), from.inner};
  const Shape shape = with_size(with_size(x.shape(), axis, to.length), -1, parts_out);

  const auto values = x.reals();
  const Buffer<double> y(count_of(shape));
  parallel_for(from.lines(), how.length * kTranscendental, [&](int64_t begin, int64_t end) {
    std::vector<Complex> line;
    for (int64_t i = begin; i < end; ++i) {
      line.assign(how.length, 0);
      for (int64_t k = 0; k < std::min(from.length, how.length); ++k) {
        const int64_t at = (from.start_of(i) + k * from.inner) * parts_in;
        line[k] = {values[at], parts_in == 2 ? values[at + 1] : 0};
      }
      transform_line(line, fourier, how);
      for (int64_t k = 0; k < to.length; ++k) {
        const int64_t at = (to.start_of(i) + k * to.inner) * parts_out;
        y[at] = line[k].real();
        if (parts_out == 2) y[at + 1] = line[k].imag();
      }
    }
  });
  return {x.type(), shape, y};
}

/// An attribute before opset 20, and an input since.
int64_t dft_axis(const Node& node, const Inputs& in) {
  const int64_t fallback = node.opset < 20 ? node.integer("axis", 1) : -2;
  const int64_t axis = normalize_axis(in.has(2) ? in[2].integer() : fallback, in[0].rank());
  if (axis == in[0].rank() - 1) fail("the last axis holds the parts of a number, not a signal");
  return axis;
}

Transform dft_transform(const Node& node, const Inputs& in) {
  Transform how{in[0].dim(dft_axis(node, in)), node.flag("inverse"), node.flag("onesided")};
  if (how.to_real()) how.length = 2 * (how.length - 1);
  if (in.has(1)) how.length = in[1].integer();
  return how;
}

Kernel dft(const Node& node) {
  return [&node](const Inputs& in) -> Values {
    return {transform_along(in[0], dft_axis(node, in), dft_transform(node, in))};
  };
}

int64_t frame_length(const Inputs& in) {
  if (in.has(3)) return in[3].integer();
  return in.has(2) ? in[2].size() : in[0].dim(1);
}

Kernel stft(const Node& node) {
  const bool onesided = node.flag("onesided", true);
  return [onesided](const Inputs& in) -> Values {
    // PyTorch's exporters leave out the last axis of a real signal.
    const Tensor x = in[0].rank() == 2 ? in[0].reshaped({in[0].dim(0), in[0].dim(1), 1}) : in[0];
    if (x.rank() != 3) fail("the signal must be [batch, length, parts], not {}", describe(x));
    const int64_t total = x.dim(1);
    const int64_t parts = x.dim(2);
    const int64_t step = std::min(in[1].integer(), total);
    const int64_t length = frame_length(in);
    if (step < 1 || length < 1 || length > total) {
      fail("frames of length {} and step {} do not fit {}", length, in[1].integer(), describe(x));
    }

    Tensor frames = strided_copy(x, {x.dim(0), (total - length) / step + 1, length, parts},
                                 {total * parts, step * parts, parts, 1});
    if (in.has(2)) frames = broadcast_reals(frames, in[2].reshaped({length, 1}), kTimes);
    return {transform_along(frames, 2, {length, false, onesided})};
  };
}

/// A small bin is what is left when terms of the size of the largest one cancel. At a length n that
/// is no power of two, a runtime may also compute angles of up to pi n in the declared type: ONNX
/// Runtime 1.26 is then off by 1e-4 of the spectrum's size at n = 400.
Tensor scale_of_spectrum(const Node& node, const Inputs& in, const Tensor& y) {
  const int64_t length = node.is("DFT") ? dft_transform(node, in).length : frame_length(in);
  const bool radix_two = std::has_single_bit(static_cast<uint64_t>(length));
  // No runtime computes the angles in fewer than 32 bits.
  const double angle =
      radix_two || bits_of(y.type()) < 32 ? 0 : std::numbers::pi * static_cast<double>(length);
  const Summary spectrum = summarize(y);
  return Tensor::filled(DType::f64, {}, spectrum.largest() + angle * spectrum.rms);
}

DType output_type(const Node& node) { return dtype_from_code(node.integer("output_datatype", 1)); }

/// a0 - a1 cos(t) + a2 cos(2 t), over one turn of t.
Kernel cosine_window(const Node& node, double a0, double a1, double a2) {
  const bool periodic = node.flag("periodic", true);
  return unary([=, type = output_type(node)](const Tensor& given) {
    const int64_t size = given.integer();
    const Buffer<double> y(count_of(Shape{size}));
    const auto period = static_cast<double>(periodic ? size : size - 1);
    for (int64_t i = 0; i < size; ++i) {
      const double t = 2 * std::numbers::pi * static_cast<double>(i) / period;
      y[i] = a0 - a1 * std::cos(t) + a2 * std::cos(2 * t);
    }
    return from_reals(type, {size}, y);
  });
}

Kernel hann(const Node& node) { return cosine_window(node, 0.5, 0.5, 0); }
Kernel hamming(const Node& node) { return cosine_window(node, 25.0 / 46, 21.0 / 46, 0); }
Kernel blackman(const Node& node) { return cosine_window(node, 0.42, 0.5, 0.08); }

double mel_of(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double hertz_of(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

/// Triangles whose corners lie on whole bins, evenly spaced in mel.
Kernel mel_weight_matrix(const Node& node) {
  return [type = output_type(node)](const Inputs& in) -> Values {
    const int64_t filters = in[0].integer();
    const int64_t bins = in[1].integer() / 2 + 1;
    const Buffer<double> y(count_of(Shape{bins, filters}), 0);
    const double low = mel_of(in[3].real());
    const double step = (mel_of(in[4].real()) - low) / (in[0].real() + 2);
    const auto corner = [&](int64_t i) {
      // The first is the lower edge itself, which a round trip through mel could move off its bin.
      const double hertz = i == 0 ? in[3].real() : hertz_of(low + static_cast<double>(i) * step);
      const double bin = std::floor((in[1].real() + 1) * hertz / in[2].real());
      if (!(bin >= 0 && bin < static_cast<double>(bins))) {
        fail("{} Hz lies outside the spectrum at a sample rate of {}", hertz, in[2].integer());
      }
      return static_cast<int64_t>(bin);
    };

    for (int64_t filter = 0; filter < filters; ++filter) {
      const int64_t peak = corner(filter + 1);
      y[peak * filters + filter] = 1;
      for (const int64_t foot : {corner(filter), corner(filter + 2)}) {
        for (int64_t bin = std::min(foot, peak) + 1; bin < std::max(foot, peak); ++bin) {
          y[bin * filters + filter] =
              static_cast<double>(bin - foot) / static_cast<double>(peak - foot);
        }
      }
    }
    return {from_reals(type, {bins, filters}, y)};
  };
}

}  // namespace

std::vector<Operator> signal_operators() {
  using enum Rounding;
  return {
      {"BlackmanWindow", blackman, composite},
      {"DFT", dft, composite, {}, scale_of_spectrum},
      {"HammingWindow", hamming, composite},
      {"HannWindow", hann, composite},
      {"MelWeightMatrix", mel_weight_matrix, single},
      {"STFT", stft, composite, {}, scale_of_spectrum},
  };
}

}  // namespace onnxwhy
