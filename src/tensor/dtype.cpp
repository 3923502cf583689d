#include "tensor/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "support/error.h"

namespace onnxwhy {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

enum class Family : uint8_t { other, floating, signed_integer, unsigned_integer };

/// How a floating type spells what is not a number.
enum class Specials : uint8_t { ieee, all_ones_is_nan, negative_zero_is_nan, none };

struct Traits {
  std::string_view name;
  int bits = 0;
  Family family = Family::other;
  int mantissa = 0;
  int bias = 0;
  double largest = 0;
  Specials specials = Specials::ieee;
};

constexpr std::array<Traits, 27> kTraits{{
    {"undefined", 0},
    {"float32", 32, Family::floating, 23, 127, std::numeric_limits<float>::max()},
    {"uint8", 8, Family::unsigned_integer},
    {"int8", 8, Family::signed_integer},
    {"uint16", 16, Family::unsigned_integer},
    {"int16", 16, Family::signed_integer},
    {"int32", 32, Family::signed_integer},
    {"int64", 64, Family::signed_integer},
    {"string", 0},
    {"bool", 8},
    {"float16", 16, Family::floating, 10, 15, 65504},
    {"float64", 64, Family::floating, 52, 1023, std::numeric_limits<double>::max()},
    {"uint32", 32, Family::unsigned_integer},
    {"uint64", 64, Family::unsigned_integer},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16, Family::floating, 7, 127, 0x1.FEp127},
    {"float8_e4m3fn", 8, Family::floating, 3, 7, 448, Specials::all_ones_is_nan},
    {"float8_e4m3fnuz", 8, Family::floating, 3, 8, 240, Specials::negative_zero_is_nan},
    {"float8_e5m2", 8, Family::floating, 2, 15, 57344},
    {"float8_e5m2fnuz", 8, Family::floating, 2, 16, 57344, Specials::negative_zero_is_nan},
    {"uint4", 4, Family::unsigned_integer},
    {"int4", 4, Family::signed_integer},
    {"float4_e2m1fn", 4, Family::floating, 1, 1, 6, Specials::none},
    {"float8_e8m0fnu", 8, Family::floating, 0, 127, 0x1p127, Specials::all_ones_is_nan},
    {"uint2", 2, Family::unsigned_integer},
    {"int2", 2, Family::signed_integer},
}};

const Traits& traits(DType type) { return kTraits[static_cast<size_t>(type)]; }

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

/// The exponent that a finite `size` takes in the type; subnormals share the lowest.
int exponent_in(const Traits& format, double size) {
  return std::max(static_cast<int>(std::bit_cast<uint64_t>(size) >> 52U) - 1023, 1 - format.bias);
}

/// float8_e8m0 has no sign, zero or subnormals: only powers of two.
double round_to_power(double value, bool saturate) {
  if (std::isnan(value) || value < 0) return kNan;
  if (value <= 0x1p-127) return 0x1p-127;
  const double lower = std::isinf(value) ? value : power_of_two(std::ilogb(value));
  const double nearest = value >= 1.5 * lower ? 2 * lower : lower;
  if (nearest <= 0x1p127) return nearest;
  return saturate ? 0x1p127 : kNan;
}

}  // namespace

DType dtype_from_code(int64_t code) {
  if (code < 1 || code >= static_cast<int64_t>(kTraits.size())) {
    fail("expected an element type from 1 to {}, found {}", kTraits.size() - 1, code);
  }
  return static_cast<DType>(code);
}

std::string_view name_of(DType type) { return traits(type).name; }

std::optional<DType> dtype_named(std::string_view name) {
  for (size_t code = 1; code < kTraits.size(); ++code) {
    if (kTraits[code].name == name) return static_cast<DType>(code);
  }
  return std::nullopt;
}

bool is_float(DType type) { return traits(type).family == Family::floating; }

bool is_integer(DType type) {
  return traits(type).family == Family::signed_integer ||
         traits(type).family == Family::unsigned_integer;
}

bool is_signed(DType type) {
  return traits(type).family == Family::signed_integer || (is_float(type) && type != DType::f8e8m0);
}

int bits_of(DType type) { return traits(type).bits; }

int size_of(DType type) { return (bits_of(type) + 7) / 8; }

double unit_roundoff(DType type) {
  return is_float(type) ? power_of_two(-traits(type).mantissa - 1) : 0;
}

double largest_of(DType type) {
  if (is_float(type)) return traits(type).largest;
  if (!is_integer(type)) return 1;
  return power_of_two(bits_of(type) - (is_signed(type) ? 1 : 0)) - 1;
}

double lowest_of(DType type) {
  if (!is_signed(type)) return is_float(type) ? smallest_normal(type) : 0;
  return is_float(type) ? -largest_of(type) : -power_of_two(bits_of(type) - 1);
}

double smallest_normal(DType type) {
  if (!is_float(type)) return 1;
  return type == DType::f8e8m0 ? 0x1p-127 : power_of_two(1 - traits(type).bias);
}

double smallest_subnormal(DType type) {
  return smallest_normal(type) * power_of_two(-traits(type).mantissa);
}

double round_to(DType type, double value, bool saturate) {
  if (type == DType::f32 && !saturate) return static_cast<float>(value);
  if (type == DType::f8e8m0) return round_to_power(value, saturate);
  const Traits& format = traits(type);
  if (type == DType::f64 || format.family != Family::floating) return value;
  if (std::isnan(value)) return format.specials == Specials::none ? -0.0 : value;

  double size = std::abs(value);
  if (size < 2 * format.largest) {
    // Adding a number whose last bit has the type's step rounds to that step, ties to even.
    const double shifter = power_of_two(exponent_in(format, size) - format.mantissa + 52);
    size = (size + shifter) - shifter;
  }
  if (size > format.largest) {
    if (saturate || format.specials == Specials::none) return std::copysign(format.largest, value);
    return format.specials == Specials::ieee ? std::copysign(kInfinity, value) : kNan;
  }
  if (size == 0 && format.specials == Specials::negative_zero_is_nan) return 0;
  return std::copysign(size, value);
}

int64_t wrap_to(DType type, int64_t value) {
  if (type == DType::boolean) return value != 0 ? 1 : 0;
  if (!is_integer(type)) return value;
  const int spare = 64 - bits_of(type);
  const uint64_t shifted = static_cast<uint64_t>(value) << spare;
  return is_signed(type) ? static_cast<int64_t>(shifted) >> spare
                         : static_cast<int64_t>(shifted >> spare);
}

double decode_float(DType type, uint16_t bits) {
  if (type == DType::f8e8m0) return bits == 0xFF ? kNan : power_of_two(bits - 127);
  const Traits& format = traits(type);
  const int sign_bit = 1 << (format.bits - 1);
  const int magnitude = bits & (sign_bit - 1);
  if (format.specials == Specials::negative_zero_is_nan && bits == sign_bit) return kNan;

  const int exponent = magnitude >> format.mantissa;
  const int fraction = magnitude & ((1 << format.mantissa) - 1);
  const int significand = exponent == 0 ? fraction : fraction + (1 << format.mantissa);
  double size = significand * power_of_two(std::max(exponent, 1) - format.bias - format.mantissa);
  if (size > format.largest) {
    size = format.specials == Specials::ieee && fraction == 0 ? kInfinity : kNan;
  }
  return (bits & sign_bit) != 0 ? -size : size;
}

uint16_t encode_float(DType type, double value) {
  value = round_to(type, value);
  if (type == DType::f8e8m0) return std::isnan(value) ? 0xFF : std::ilogb(value) + 127;
  const Traits& format = traits(type);
  const int sign_bit = 1 << (format.bits - 1);
  const int sign = std::signbit(value) ? sign_bit : 0;
  const int infinity = (sign_bit - 1) >> format.mantissa << format.mantissa;
  if (std::isinf(value)) return sign | infinity;
  if (std::isnan(value)) {
    if (format.specials == Specials::negative_zero_is_nan) return sign_bit;
    return format.specials == Specials::ieee ? infinity | (1 << (format.mantissa - 1))
                                             : sign_bit - 1;
  }
  const int exponent = exponent_in(format, std::abs(value));
  const auto significand =
      static_cast<int>(std::abs(value) * power_of_two(format.mantissa - exponent));
  // The significand's leading bit carries into the exponent field, which subnormals lack.
  return sign | (((exponent + format.bias - 1) << format.mantissa) + significand);
}

}  // namespace onnxwhy
