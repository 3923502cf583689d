#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnxwhy {

/// Element types, numbered as in ONNX.
enum class DType : uint8_t {
  undefined = 0,
  f32 = 1,
  u8 = 2,
  i8 = 3,
  u16 = 4,
  i16 = 5,
  i32 = 6,
  i64 = 7,
  string = 8,
  boolean = 9,
  f16 = 10,
  f64 = 11,
  u32 = 12,
  u64 = 13,
  c64 = 14,
  c128 = 15,
  bf16 = 16,
  f8e4m3fn = 17,
  f8e4m3fnuz = 18,
  f8e5m2 = 19,
  f8e5m2fnuz = 20,
  u4 = 21,
  i4 = 22,
  f4e2m1 = 23,
  f8e8m0 = 24,
  u2 = 25,
  i2 = 26,
};

/// Throws an Error for a number that is no element type.
DType dtype_from_code(int64_t code);

/// Names are NumPy's and ml_dtypes': "float32", "bfloat16", "bool", "int4", "float8_e5m2".
std::string_view name_of(DType type);
std::optional<DType> dtype_named(std::string_view name);

bool is_float(DType type);
bool is_integer(DType type);  ///< false for bool
bool is_signed(DType type);
int bits_of(DType type);
/// Bytes that one element takes in memory. Types below 8 bits take one byte each.
int size_of(DType type);

/// Half the gap between 1 and the next value; 0 for a type that is not floating.
double unit_roundoff(DType type);
/// The range of finite values.
double largest_of(DType type);
double lowest_of(DType type);
double smallest_normal(DType type);
double smallest_subnormal(DType type);

/// The nearest value of a floating type, ties to even. Beyond the range: the largest value if
/// `saturate`, else infinity, or NaN in a type without one.
double round_to(DType type, double value, bool saturate = false);

/// `value` wrapped into an integer type's range, as a C cast does; 0 or 1 for bool.
int64_t wrap_to(DType type, int64_t value);

/// Bit patterns of the floating types narrower than 32 bits.
double decode_float(DType type, uint16_t bits);
uint16_t encode_float(DType type, double value);

}  // namespace onnxwhy
