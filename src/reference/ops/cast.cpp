#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "reference/machinery/elementwise.h"

namespace onnxwhy {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// How a value enters a floating type of 8 bits or fewer.
class Narrowing {
 public:
  explicit Narrowing(const Node& node)
      : saturate_(node.flag("saturate", true)),
        infinity_is_nan_(node.opset < 24),
        mode_(node.text("round_mode", "up")) {
    if (mode_ != "up" && mode_ != "down" && mode_ != "nearest") {
      fail("`round_mode` must be up, down or nearest, not `{}`", mode_);
    }
  }

  double operator()(DType type, double x) const {
    if (type == DType::f8e8m0) return power_of_two(x);
    const bool unsigned_zero = type == DType::f8e4m3fnuz || type == DType::f8e5m2fnuz;
    if (unsigned_zero && infinity_is_nan_ && std::isinf(x)) return kNaN;
    return round_to(type, x, saturate_ || type == DType::f4e2m1);
  }

 private:
  double power_of_two(double x) const {
    const double low = smallest_normal(DType::f8e8m0);
    const double high = largest_of(DType::f8e8m0);
    x = std::abs(x);
    if (std::isnan(x) || (!saturate_ && (x < low || x > high))) return kNaN;
    x = std::clamp(x, low, high);
    const double below = std::ldexp(1, std::ilogb(x));
    const bool up = mode_ == "up" ? x > below : mode_ == "nearest" && x >= 1.5 * below;
    return up ? 2 * below : below;
  }

  bool saturate_;
  bool infinity_is_nan_;
  std::string mode_;
};

std::string spell(double x) {
  if (std::isnan(x)) return "NaN";
  if (std::isinf(x)) return x < 0 ? "-INF" : "INF";
  return fmt::format("{:.8g}", x);  // the specification names no precision; this is ONNX Runtime's
}

Tensor to_strings(const Tensor& x) {
  std::vector<std::string> texts;
  if (is_float(x.type())) {
    for (const double value : x.narrowed().reals()) texts.push_back(spell(value));
  } else {
    for (const int64_t value : x.integers()) {
      texts.push_back(x.type() == DType::u64 ? std::to_string(static_cast<uint64_t>(value))
                                             : std::to_string(value));
    }
  }
  return {x.shape(), std::move(texts)};
}

double parse_real(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (end == text.c_str()) fail<Unsupported>("`{}` is no number, so its Cast is unspecified", text);
  return value;
}

int64_t parse_integer(const std::string& text, DType type) {
  const bool negative = text.starts_with('-');
  const char* begin = text.data() + (negative || text.starts_with('+') ? 1 : 0);
  const char* end = text.data() + text.size();
  uint64_t digits = 0;
  const auto [stop, error] = std::from_chars(begin, end, digits);
  if (error != std::errc() || stop != end) return truncate_to(type, parse_real(text));
  return static_cast<int64_t>(negative ? -digits : digits);
}

Tensor from_strings(const Tensor& x, DType type) {
  const auto texts = x.strings();
  if (is_float(type)) {
    const Buffer<double> values(x.size());
    std::transform(texts.begin(), texts.end(), values.begin(), parse_real);
    return {DType::f64, x.shape(), values};
  }
  const Buffer<int64_t> values(x.size());
  for (size_t i = 0; i < texts.size(); ++i) values[i] = parse_integer(texts[i], type);
  return from_integers(type, x.shape(), values);
}

/// Such a type only labels the values: the interpreter's arithmetic decides on rounding.
bool is_fine_float(DType type) { return is_float(type) && bits_of(type) >= 16; }

Tensor cast_to(const Tensor& x, DType type, const Narrowing& narrowing) {
  if (x.type() == type) return x;
  if (type == DType::string) return to_strings(x);
  const Tensor numbers = x.type() == DType::string ? from_strings(x, type) : x;
  Tensor y = convert(numbers, type);
  if (!is_float(type) || is_fine_float(type)) return y;
  return map_reals(y, [&](double value) { return narrowing(type, value); }, kTranscendental);
}

Kernel cast(const Node& node) {
  const DType type = dtype_from_code(node.integer("to"));
  return unary(
      [type, narrowing = Narrowing(node)](const Tensor& x) { return cast_to(x, type, narrowing); });
}

Kernel cast_like(const Node& node) {
  return [narrowing = Narrowing(node)](const Inputs& in) -> Values {
    // A coarse target makes this a decision, which is taken on the value that the type holds.
    const DType type = in[1].type();
    return {cast_to(is_fine_float(type) ? in[0] : in[0].narrowed(), type, narrowing)};
  };
}

Kernel bit_cast(const Node& node) {
  const DType type = dtype_from_code(node.integer("to"));
  return unary([type](const Tensor& x) {
    if (x.type() == DType::string || type == DType::string || bits_of(x.type()) != bits_of(type)) {
      fail("the bits of {} cannot be read as {}", name_of(x.type()), name_of(type));
    }
    const Bytes bytes = x.narrowed().bytes();
    if (bits_of(type) >= 8) return Tensor::from_bytes(type, x.shape(), bytes);
    // Each element has a byte to itself, of which only the low bits count.
    const Tensor codes = convert(Tensor::from_bytes(DType::u8, x.shape(), bytes),
                                 bits_of(type) == 4 ? DType::u4 : DType::u2);
    if (is_integer(type)) return convert(codes, type);
    return Tensor::from_bytes(type, x.shape(), codes.narrowed().bytes());
  });
}

}  // namespace

std::vector<Operator> cast_operators() {
  using enum Rounding;
  return {
      {"BitCast", bit_cast, discrete},
      {"Cast", cast, single},
      {"CastLike", cast_like, single},
  };
}

}  // namespace onnxwhy
