#include "reference/quant/linear.h"

#include <array>

#include "support/error.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// Elements that are widened at a time: three such arrays stay in the first-level cache.
constexpr int64_t kPiece = 1024;
constexpr int64_t kCostOfElement = 4;

/// Which scale and zero point serve which element of a tensor seen as [outer, length, inner].
class Granularity {
 public:
  Granularity(const Tensor& x, const Quantization& quantization) {
    const auto& [scale, zero, axis, block_size] = quantization;
    if (scale.defined() && zero.defined() && scale.size() != zero.size()) {
      fail("the scale is {} but the zero point is {}", describe(scale), describe(zero));
    }
    if (block_size < 0) fail("block_size is {}", block_size);
    const Tensor& given = scale.defined() ? scale : zero;
    if (!given.defined() || given.size() == 1) return;

    length_ = x.dim(axis);
    const int64_t position = axis < 0 ? axis + x.rank() : axis;
    inner_ = count_of(std::span(x.shape()).subspan(position + 1));
    block_ = block_size;
    Shape expected{length_};
    if (block_ > 0) {
      blocks_ = length_ / block_ + (length_ % block_ != 0 ? 1 : 0);
      expected = x.shape();
      expected[position] = blocks_;
    }
    if (given.shape() != expected) {
      fail("along axis {} of {} the scale must have shape {}, but it has {}", axis, describe(x),
           to_string(expected), to_string(given.shape()));
    }
    uniform_ = false;
  }

  bool uniform() const { return uniform_; }

  /// The parameter of each element from `begin` on.
  void spread(std::span<const double> parameters, int64_t begin, std::span<double> into) const {
    const auto count = static_cast<int64_t>(into.size());
    for (int64_t done = 0; done < count;) {
      const int64_t line = (begin + done) / inner_;
      const int64_t within = (begin + done) % inner_;
      const int64_t slice = line % length_;
      const int64_t block = block_ == 0 ? 0 : line / length_ * blocks_ + slice / block_;
      int64_t run = inner_ - within;
      if (inner_ == 1) run = block_ == 0 ? length_ - slice : block_ - slice % block_;
      if (inner_ == 1) run = std::min(run, length_ - slice);
      run = std::min(run, count - done);

      const double* first = &parameters[block_ == 0 ? slice : block * inner_ + within];
      const bool varies = (block_ == 0) == (inner_ == 1);
      if (varies) {
        std::copy_n(first, run, &into[done]);
      } else {
        std::fill_n(&into[done], run, *first);
      }
      done += run;
    }
  }

 private:
  bool uniform_ = true;
  int64_t length_ = 1;
  int64_t inner_ = 1;
  int64_t block_ = 0;
  int64_t blocks_ = 1;
};

struct Piece {
  int64_t begin = 0;
  int64_t count = 0;
  std::array<double, kPiece> values;
  std::array<double, kPiece> scales;
  std::array<double, kPiece> zeros;
};

void for_each_piece(const Tensor& x, const Quantization& quantization,
                    const std::function<void(Piece&)>& visit) {
  const Granularity granularity(x, quantization);
  const auto scales =
      quantization.scale.defined() ? quantization.scale.reals() : Elements<double>();
  const auto zeros = quantization.zero.defined() ? quantization.zero.reals() : Elements<double>();
  parallel_for(x.size(), kCostOfElement, [&](int64_t begin, int64_t end) {
    Piece piece;
    piece.scales.fill(scales.empty() ? 1 : scales[0]);
    piece.zeros.fill(zeros.empty() ? 0 : zeros[0]);
    for (piece.begin = begin; piece.begin < end; piece.begin += kPiece) {
      piece.count = std::min(kPiece, end - piece.begin);
      const auto used = [&](auto& array) { return std::span(array).first(piece.count); };
      x.read_reals(piece.begin, used(piece.values));
      if (!granularity.uniform()) {
        if (!scales.empty()) granularity.spread(scales, piece.begin, used(piece.scales));
        if (!zeros.empty()) granularity.spread(zeros, piece.begin, used(piece.zeros));
      }
      visit(piece);
    }
  });
}

void divide(Piece& piece, DType precision) {
  auto& values = piece.values;
  if (precision == DType::f32) {
    for (int64_t i = 0; i < piece.count; ++i) {
      values[i] = static_cast<float>(values[i] / piece.scales[i]);
    }
    return;
  }
  const auto rounded = [&](double value) { return round_to(precision, value); };
  for (int64_t i = 0; i < piece.count; ++i) {
    values[i] = rounded(rounded(values[i]) / rounded(piece.scales[i]));
  }
}

/// Rounds ties to even below 2^51. Unlike nearbyint, it vectorizes on every x86.
double nearest_integer(double value) {
  constexpr double kNoFraction = 0x1.8p52;
  return (value + kNoFraction) - kNoFraction;
}

}  // namespace

Tensor quantize(const Tensor& x, const Quantization& quantization, DType type,
                const QuantizeOptions& options) {
  if (is_float(type)) {
    const bool saturate = options.saturate || type == DType::f4e2m1;
    const Buffer<double> codes(x.size());
    for_each_piece(x, quantization, [&](Piece& piece) {
      divide(piece, options.precision);
      for (int64_t i = 0; i < piece.count; ++i) {
        codes[piece.begin + i] = round_to(type, piece.values[i] + piece.zeros[i], saturate);
      }
    });
    return {type, x.shape(), codes};
  }
  if (!is_integer(type) || bits_of(type) > 32) fail("cannot quantize to {}", name_of(type));

  const Buffer<int64_t> codes(x.size());
  for_each_piece(x, quantization, [&](Piece& piece) {
    const double lowest = lowest_of(type);
    const double largest = largest_of(type);
    divide(piece, options.precision);
    for (int64_t i = 0; i < piece.count; ++i) {
      const double code = nearest_integer(piece.values[i]) + piece.zeros[i];
      piece.values[i] = std::min(largest, std::max(lowest, code));
    }
    std::transform(piece.values.begin(), piece.values.begin() + piece.count, &codes[piece.begin],
                   [](double code) { return static_cast<int64_t>(code); });
  });
  return {type, x.shape(), codes};
}

Tensor dequantize(const Tensor& codes, const Quantization& quantization, DType type) {
  if (!is_float(type)) fail("cannot dequantize to {}", name_of(type));
  const Buffer<double> values(codes.size());
  for_each_piece(codes, quantization, [&](const Piece& piece) {
    double* into = &values[piece.begin];
    for (int64_t i = 0; i < piece.count; ++i) {
      into[i] = (piece.values[i] - piece.zeros[i]) * piece.scales[i];
    }
  });
  return {type, codes.shape(), values};
}

Quantized quantize_dynamically(const Tensor& x) {
  if (!is_float(x.type())) fail("the input must be floating, but it is {}", describe(x));
  const Tensor rounded = x.narrowed();
  double low = 0;
  double high = 0;
  for (const double value : rounded.reals()) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  // The formula gives 0 / 0 for a tensor of zeros. Any scale is right for it, and runtimes take 1.
  const float range = static_cast<float>(high - low);
  const Tensor scale = Tensor::filled(DType::f32, {}, range == 0 ? 1 : range / 255);
  const Tensor zero = quantize(Tensor::filled(DType::f32, {}, -low), {scale}, DType::u8);
  return {quantize(rounded, {scale, zero}, DType::u8), scale, zero};
}

void check_byte_codes(const Tensor& codes, const Tensor& zero) {
  if (codes.type() != DType::u8 && codes.type() != DType::i8) {
    fail("expected int8 or uint8 codes, but found {}", describe(codes));
  }
  if (zero.defined() && zero.type() != codes.type()) {
    fail("the codes are {} but their zero point is {}", describe(codes), describe(zero));
  }
}

}  // namespace onnxwhy
