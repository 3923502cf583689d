#include "tensor/tensor.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "support/error.h"
#include "support/text.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(DType, EveryCodeOfANarrowFloatSurvivesARoundTrip) {
  for (const DType type : {DType::f16, DType::bf16, DType::f8e4m3fn, DType::f8e4m3fnuz,
                           DType::f8e5m2, DType::f8e5m2fnuz, DType::f4e2m1, DType::f8e8m0}) {
    for (int code = 0; code < 1 << bits_of(type); ++code) {
      const double value = decode_float(type, code);
      if (!std::isnan(value)) {
        ASSERT_EQ(encode_float(type, value), code) << name_of(type);
      }
    }
  }
}

TEST(DType, RoundsTiesToEvenAndOverflowsAsTheTypeDoes) {
  EXPECT_EQ(round_to(DType::f16, 2049), 2048);
  EXPECT_EQ(round_to(DType::f16, 2051), 2052);
  EXPECT_EQ(round_to(DType::f16, 65519), 65504);
  EXPECT_EQ(round_to(DType::f16, 65520), kInfinity);
  EXPECT_EQ(round_to(DType::f16, 0x1p-25), 0);
  EXPECT_TRUE(std::isnan(round_to(DType::f8e4m3fn, 500)));
  EXPECT_EQ(round_to(DType::f8e4m3fn, -500, true), -448);
  EXPECT_EQ(wrap_to(DType::i4, 9), -7);
}

TEST(Tensor, HoldsMoreDigitsThanItsTypeUntilNarrowed) {
  const Tensor tenth = Tensor::of_reals(DType::f32, {}, {0.1});
  EXPECT_EQ(tenth.real(), 0.1);
  EXPECT_EQ(tenth.narrowed().real(), 0.1F);
}

TEST(Tensor, RefusesSizesThatCannotBe) {
  EXPECT_THROW(count_of(Shape{int64_t{1} << 40, int64_t{1} << 40}), Error);
  EXPECT_THROW(Tensor::filled(DType::f32, {int64_t{1} << 40}, 0), LimitExceeded);
  EXPECT_THROW(Tensor::filled(DType::f32, {2, 3}, 0).reshaped({5}), Error);
}

TEST(Difference, ComparesNanAndInfinityByPosition) {
  const double nan = std::nan("");
  const Tensor a = Tensor::of_reals(DType::f32, {4}, {nan, kInfinity, 1, 2});
  const Difference near =
      difference(a, Tensor::of_reals(DType::f32, {4}, {nan, kInfinity, 1, 2.5}));
  EXPECT_EQ(near.largest(), 0.5);
  EXPECT_EQ(near.worst, 3);
  EXPECT_EQ(difference(a, Tensor::of_reals(DType::f32, {4}, {0, -kInfinity, 1, 2})).incomparable,
            2);
}

TEST(Difference, TellsIntegersApartThatDoublesCannot) {
  const int64_t large = int64_t{1} << 60;
  EXPECT_EQ(difference(Tensor::of_integers(DType::i64, {}, {large}),
                       Tensor::of_integers(DType::i64, {}, {large + 1}))
                .max_abs,
            1);
}

TEST(Text, StaysTextInATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\xff\xc3\xa9"), "a\\x1b[2J\\xff\xc3\xa9");
  EXPECT_EQ(quoted_list({"a", "b", "c"}, 2), "`a`, `b` and 1 more");
}

}  // namespace
}  // namespace onnxwhy
