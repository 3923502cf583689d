#include "tensor/pattern.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "tensor/files/layout.h"

namespace onnxwhy {
namespace {

constexpr double kTolerance = 1e-5;

Tensor random_tensor(const Shape& shape, uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> draw(-1, 1);
  std::vector<double> values(count_of(shape));
  for (double& value : values) value = draw(random);
  return Tensor::of_reals(DType::f32, shape, values);
}

/// Element i becomes `change(value, i)`, rounded to float32.
Tensor changed(const Tensor& tensor, const std::function<double(double, int64_t)>& change) {
  std::vector<double> values;
  for (const double value : tensor.reals()) values.push_back(change(value, std::ssize(values)));
  return Tensor::of_reals(DType::f32, tensor.shape(), values).narrowed();
}

std::string pattern_of(const Tensor& expected, const Tensor& actual,
                       double tolerance = kTolerance) {
  const auto pattern = find_pattern(expected, actual, tolerance);
  return pattern ? pattern->description : "none";
}

class PatternTest : public testing::Test {
 protected:
  std::string after(const std::function<double(double, int64_t)>& change) const {
    return pattern_of(image, changed(image, change));
  }

  const Tensor image = random_tensor({2, 3, 8, 10});
};

TEST_F(PatternTest, RoundingIsNoDifference) {
  EXPECT_EQ(after([](double x, int64_t) { return x; }), "none");
}

TEST_F(PatternTest, NamesTheAxesOfATransposition) {
  const Tensor nhwc = gather_strided(image, {2, 8, 10, 3}, {240, 10, 1, 80});
  EXPECT_EQ(pattern_of(image, nhwc),
            "the same values in other places: axes (0, 2, 3, 1), as from NCHW to NHWC");
  const Tensor relabelled = nhwc.reshaped(image.shape());
  EXPECT_EQ(pattern_of(image, relabelled),
            "the same values in other places: axes (0, 2, 3, 1), as from NCHW to NHWC, then read "
            "as [2, 3, 8, 10]");
  EXPECT_EQ(pattern_of(relabelled, image),
            "the same values in other places: read as [2, 8, 10, 3], then axes (0, 3, 1, 2), as "
            "from NHWC to NCHW");
}

TEST_F(PatternTest, AxesOfSizeOneGoWhereTheShapeHasThem) {
  const Tensor rows = random_tensor({4, 1, 5});
  EXPECT_EQ(pattern_of(rows, gather_strided(rows, {1, 5, 4}, {0, 1, 5})),
            "the same values in other places: axes (1, 2, 0)");
}

TEST_F(PatternTest, ShuffleAndReversal) {
  const auto values = image.reals();
  EXPECT_EQ(after([&](double, int64_t i) { return values[i * 7 % 480]; }),
            "the same values in other places");
  EXPECT_EQ(after([&](double, int64_t i) { return values[i + 160 * (1 - i / 80 % 3)]; }),
            "reversed along axis 1, as BGR is to RGB");
}

TEST_F(PatternTest, LinearMaps) {
  EXPECT_EQ(after([](double x, int64_t) { return x * 255; }), "scaled by 255");
  EXPECT_EQ(after([](double x, int64_t) { return x - 0.5; }), "offset by -0.5");
  EXPECT_EQ(after([](double x, int64_t) { return 2 * x - 1; }), "scaled by 2, then offset by -1");
  EXPECT_EQ(after([](double x, int64_t i) { return x * static_cast<int>(2 + i / 80 % 3); }),
            "scaled by (2, 3, 4) along axis 1");
}

TEST_F(PatternTest, Regions) {
  const auto where = [&](const std::function<bool(int64_t)>& inside) {
    return after([&](double x, int64_t i) { return inside(i) ? std::cos(9 * x) + 2 : x; });
  };
  EXPECT_EQ(where([](int64_t i) { return i >= 240; }), "only at index 1 of axis 0");
  EXPECT_EQ(where([](int64_t i) { return i % 10 >= 4; }), "only from index 4 of axis 3 onward");
  EXPECT_EQ(where([](int64_t i) { return i % 10 == 0 || i / 10 % 8 == 7; }),
            "only within 1 element of the edges of axes 2 and 3");
}

TEST_F(PatternTest, ConstantsNaNsAndShapes) {
  EXPECT_EQ(after([](double, int64_t) { return 0; }), "one value everywhere: 0");
  EXPECT_EQ(after([](double x, int64_t i) { return i < 3 ? NAN : x; }),
            "NaN in 3 of 480 elements; the rest agree");
  EXPECT_EQ(pattern_of(image, random_tensor({3})), "shape [3] in place of [2, 3, 8, 10]");
  EXPECT_EQ(pattern_of(image, image.reshaped({480})),
            "the same values in the same order, with shape [480] in place of [2, 3, 8, 10]");
}

TEST_F(PatternTest, LookAlikesHaveNone) {
  EXPECT_EQ(after([](double x, int64_t i) { return i == 0 ? x + 1 : x; }), "none");
  EXPECT_EQ(after([](double x, int64_t) { return std::tanh(x); }), "none");
  EXPECT_EQ(after([](double x, int64_t) { return 1e-9 * std::cos(50 * x); }), "none");
  EXPECT_EQ(after([](double x, int64_t i) { return i == 0 ? NAN : x * x; }), "none");
}

TEST(Pattern, UnrelatedValuesAndNoiseHaveNone) {
  const std::vector<Shape> shapes{{2}, {3}, {2, 2}, {5, 4}, {2, 3, 4, 4}, {20000}};
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Shape& shape = shapes[seed % shapes.size()];
    const Tensor expected = random_tensor(shape, seed);
    const Tensor other = random_tensor(shape, seed + 1000);
    const auto noise = other.reals();
    EXPECT_EQ(pattern_of(expected, other, shape == Shape{20000} ? 0.1 : kTolerance), "none")
        << seed;
    const Tensor noisy =
        changed(expected, [&](double x, int64_t i) { return x + 2e-5 * noise[i]; });
    if (expected.size() > 3) {
      EXPECT_EQ(pattern_of(expected, noisy), "none") << seed;
    }
  }
}

TEST(Decisions, CountsRows) {
  const Tensor expected =
      Tensor::of_reals(DType::f32, {3, 6}, {6, 5, 4, 3, 2, 1, 6, 5, 4, 3, 2, 1, 6, 5, 4, 3, 2, 1});
  const Tensor actual = Tensor::of_reals(
      DType::f32, {3, 6}, {5, 6, 4, 3, 2, 1, 6, 5, 4, 3, 1, 2, NAN, NAN, NAN, NAN, NAN, NAN});
  const Agreement agreement = decision_agreement(expected, actual).value();
  EXPECT_EQ(agreement.rows, 3);
  EXPECT_EQ(agreement.k, 5);
  EXPECT_EQ(agreement.same_top1, 1);
  EXPECT_EQ(agreement.same_topk, 1);
  EXPECT_FALSE(decision_agreement(expected.reshaped({18, 1}), actual.reshaped({18, 1})));
}

}  // namespace
}  // namespace onnxwhy
