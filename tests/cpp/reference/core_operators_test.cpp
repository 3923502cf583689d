// What neither ONNX's test sets nor a comparison with a runtime shows: exactness, edges, refusals.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>

#include "graph/onnx_file.h"
#include "reference/interpreter.h"
#include "reference/machinery/vector_math.h"
#include "support/limits.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;

/// The value `y` of a graph with these constants and nodes.
Tensor result(std::string_view constants, std::string_view nodes, int opset = 23) {
  const Model model = parse_model(
      fmt::format(R"(<ir_version: 10, opset_import: ["" : {}]> g () => (y) <{}> {{ {} }})", opset,
                  constants, nodes));
  return run(model.graph, {}).at(0).tensor();
}

Integers integers(std::string_view constants, std::string_view nodes, int opset = 23) {
  return result(constants, nodes, opset).integer_list();
}

Reals reals(std::string_view constants, std::string_view nodes, int opset = 23) {
  const auto values = result(constants, nodes, opset).reals();
  return {values.begin(), values.end()};
}

template <class Kind = Error>
void expect_refusal(std::string_view constants, std::string_view nodes, const std::string& words) {
  try {
    result(constants, nodes);
    ADD_FAILURE() << "no error from " << nodes;
  } catch (const Kind& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
  }
}

constexpr int64_t kOdd = (int64_t{1} << 53) + 1;  // the first integer that is no double

TEST(Integers, NeverPassThroughADouble) {
  const std::string_view given =
      "int64[2] a = {9007199254740992, 9007199254740993}, int64 one = {1}, float unit = {1}";
  EXPECT_EQ(integers(given, "y = Mul(a, one)").back(), kOdd);
  EXPECT_EQ(integers(given, "y = Div(a, one)").back(), kOdd);
  EXPECT_EQ(integers(given, "y = Pow(a, unit)").back(), kOdd);
  EXPECT_EQ(integers(given, "y = Clip(a, one)").back(), kOdd);
  EXPECT_EQ(integers(given, "y = Shrink(a)").back(), kOdd);
  EXPECT_EQ(integers(given, "n = Neg(a) y = Abs(n)").back(), kOdd);
  EXPECT_EQ(integers(given, "y = ReduceMax(a)").back(), kOdd);
  EXPECT_EQ(integers(given, "y = ReduceSum(a)").back(), 2 * kOdd - 1);
  EXPECT_EQ(integers(given, "y = ArgMax(a)").back(), 1);
  EXPECT_EQ(integers(given, "s = Cast<to = 8>(a) y = Cast<to = 7>(s)").back(), kOdd);
}

TEST(Integers, WrapIntoTheirType) {
  EXPECT_EQ(integers("int8[2] a = {127, -128}", "y = Add(a, a)"), (Integers{-2, 0}));
  EXPECT_EQ(integers("int8[1] a = {-128}", "y = Abs(a)"), Integers{-128});
  EXPECT_EQ(integers("int16[1] a = {200}", "y = Cast<to = 3>(a)"), Integers{-56});
  EXPECT_EQ(integers("uint8[2] a = {255, 1}, uint8[2] n = {1, 200}",
                     R"(y = BitShift<direction = "LEFT">(a, n))"),
            (Integers{254, 0}));
  const std::string_view extremes = "int64 top = {9223372036854775807}, int64 m = {-1}";
  EXPECT_EQ(integers(extremes, "low = Sub(top, m) y = Div(low, m)"), Integers{INT64_MIN});
  EXPECT_EQ(integers(extremes, "low = Sub(top, m) y = Mod(low, m)"), Integers{0});
}

TEST(Integers, AboveTheRangeOfInt64AreUnsigned) {
  const std::string_view given = "uint64[2] a = {18446744073709551615, 1}, uint64 two = {2}";
  EXPECT_EQ(integers(given, "y = Greater(a, two)"), (Integers{1, 0}));
  EXPECT_EQ(integers(given, "y = Div(a, two)"), (Integers{INT64_MAX, 0}));
  EXPECT_EQ(integers(given, "y = ReduceMin(a)"), Integers{1});
  EXPECT_EQ(integers(given, "y = ReduceMean(a)"), Integers{INT64_MIN});
  EXPECT_EQ(integers(given, "y = ArgMax(a)"), Integers{0});
  EXPECT_EQ(reals(given, "y = Cast<to = 11>(a)"), (Reals{0x1p64, 1}));
}

TEST(Integers, HaveAMeanThatIsTruncatedAndCannotOverflow) {
  EXPECT_EQ(
      integers("int64[2] a = {9223372036854775807, 9223372036854775807}", "y = ReduceMean(a)"),
      Integers{INT64_MAX});
  EXPECT_EQ(integers("int32[3,2] a = {4, -1, -4, 1, 3, 3}", "y = ReduceMean<axes = [1]>(a)", 13),
            (Integers{1, -1, 3}));
}

TEST(Integers, DividedByZeroHaveNoResult) {
  expect_refusal<Unsupported>("int32 a = {1}, int32 z = {0}", "y = Div(a, z)", "by zero");
  expect_refusal<Unsupported>("uint64 a = {1}, uint64 z = {0}", "y = Mod(a, z)", "by zero");
}

TEST(Cast, ToAWideFloatOnlyRetypes) {
  const Tensor y = result("double a = {0.1}", "y = Cast<to = 10>(a)");
  EXPECT_EQ(y.type(), DType::f16);
  EXPECT_EQ(y.real(), 0.1);
  EXPECT_EQ(reals("double a = {0.1}", "y = Cast<to = 19>(a)"), Reals{0.09375});
}

TEST(Cast, ToAnIntegerSeesTheValueThatTheTypeHolds) {
  const std::string_view given = "float a = {0.7}, float ten = {10}, int32 like = {0}";
  EXPECT_EQ(integers(given, "p = Mul(a, ten) y = Cast<to = 6>(p)"), Integers{7});
  EXPECT_EQ(integers(given, "p = Mul(a, ten) y = CastLike(p, like)"), Integers{7});
}

TEST(Cast, OfInfinityToAnUnsignedZeroFloatChangedInOpset24) {
  const std::string_view nodes = "inf = Reciprocal(z) y = Cast<to = 18>(inf)";
  EXPECT_TRUE(std::isnan(result("float z = {0}", nodes, 23).real()));
  EXPECT_EQ(result("float z = {0}", nodes, 24).real(), 240);
}

TEST(Cast, ReadsAndWritesStrings) {
  EXPECT_EQ(reals(R"(string[3] s = {"1e-5", "-inf", "+INF"})", "y = Cast<to = 11>(s)"),
            (Reals{1e-5, -INFINITY, INFINITY}));
  EXPECT_EQ(result("float a = {0.25}", "y = Cast<to = 8>(a)").strings()[0], "0.25");
  expect_refusal<Unsupported>(R"(string s = {"one"})", "y = Cast<to = 1>(s)", "no number");
}

TEST(Range, CountsInTheDeclaredType) {
  // 1 / 0.01f is 100 in float32, and a little more in float64.
  EXPECT_EQ(result("float a = {0}, float b = {1}, float d = {0.01}", "y = Range(a, b, d)").size(),
            100);
  EXPECT_EQ(integers("int64 a = {-9223372036854775807}, int64 b = {9223372036854775807}",
                     "y = Range(a, b, b)"),
            (Integers{-INT64_MAX, 0}));
}

TEST(NaN, IsPassedOn) {
  for (const char* node :
       {"Relu(n)", "Max(z, n)", "Max(n, z)", "Min(z, n)", "Clip(n, z, z)", "Sign(n)",
        "ReduceMax(both)", "ReduceMin(both)", "HardSigmoid(n)", "Elu(n)", "Gelu(n)"}) {
    const auto nodes = fmt::format("n = Div(z, z) both = Concat<axis = 0>(z, n, z) y = {}", node);
    EXPECT_TRUE(std::isnan(result("float[1] z = {0}", nodes).real())) << node;
  }
}

TEST(Reductions, OfNothingGiveTheIdentityOfTheType) {
  const auto reduced = [](std::string_view type, std::string_view op) {
    return result(fmt::format("{}[0] a = {{}}", type), fmt::format("y = {}(a)", op)).real();
  };
  EXPECT_EQ(reduced("int8", "ReduceMax"), -128);
  EXPECT_EQ(reduced("uint8", "ReduceMin"), 255);
  EXPECT_EQ(reduced("uint64", "ReduceMin"), 0x1p64);
  EXPECT_EQ(reduced("float", "ReduceLogSumExp"), -INFINITY);
}

TEST(Movement, KeepsTheStorageOfWeights) {
  const std::string_view given = "float[2,2] w = {1, 2, 3, 4}, int64[1] i = {1}, int64[1] n = {2}";
  for (const char* node : {"Gather(w, i)", "Transpose(w)", "Slice(w, i, n)",
                           "Concat<axis = 0>(w, w)", "GatherND(w, i)"}) {
    EXPECT_EQ(result(given, fmt::format("y = {}", node)).stored(), DType::f32) << node;
  }
}

TEST(Movement, KeepsUnroundedValuesBesideWeights) {
  EXPECT_EQ(reals("float[1] a = {3}", "r = Reciprocal(a) y = Concat<axis = 0>(a, r)"),
            (Reals{3, 1.0 / 3}));
}

TEST(Movement, TakesStrings) {
  const Tensor y = result(R"(string[2,1] s = {"a", "b"}, int64[4] p = {0, 1, 0, 0})",
                          "t = Transpose(s) padded = Pad(t, p) y = Unique(padded)");
  EXPECT_EQ(std::vector(y.strings().begin(), y.strings().end()),
            (std::vector<std::string>{"", "a", "b"}));
}

TEST(Slice, TakesExtremeSteps) {
  const std::string_view given =
      "int64[3] a = {1, 2, 3}, int64[1] top = {9223372036854775807}, int64[1] z = {0}";
  EXPECT_EQ(integers(given, "y = Slice(a, z, top, z, top)"), Integers{1});
  EXPECT_EQ(integers(given, "low = BitwiseNot(top) y = Slice(a, top, low, z, low)"), Integers{3});
}

TEST(Pad, ReflectsAgainPastTheFarEnd) {
  EXPECT_EQ(
      integers("int64[3] a = {1, 2, 3}, int64[2] p = {5, 0}", R"(y = Pad<mode = "reflect">(a, p))"),
      (Integers{2, 1, 2, 3, 2, 1, 2, 3}));
}

TEST(OldOpsets, BroadcastAtAnAxis) {
  EXPECT_EQ(reals("float[2,2] a = {0, 0, 0, 0}, float[2] b = {1, 2}",
                  "y = Add<broadcast = 1, axis = 0>(a, b)", 6),
            (Reals{1, 1, 2, 2}));
}

TEST(BadInputs, AreNamed) {
  const std::string_view given =
      "float[2,3] a = {1, 2, 3, 4, 5, 6}, float[2] b = {1, 2}, int64[1] five = {5}, int64 z = {0},"
      "int64[2] twice = {-1, -1}, int64[2] huge = {4611686018427387904, 4611686018427387904}";
  expect_refusal(given, "y = Add(a, b)", "[2, 3] and [2] do not broadcast");
  expect_refusal(given, "y = Add(b, five)", "must have one type");
  expect_refusal(given, "y = Gather(a, five)", "index 5 is out of range for size 2");
  expect_refusal(given, "y = ScatterND(b, five, b)", "index 5 is out of range");
  expect_refusal(given, "y = GatherElements(a, five)", "do not fit");
  expect_refusal(given, "y = Reshape(a, twice)", "cannot take the shape [-1, -1]");
  expect_refusal(given, "y = ReduceSum(a, five)", "no axis 5");
  expect_refusal(given, "y = Transpose<perm = [0, 0]>(a)", "named twice");
  expect_refusal(given, "y, i = TopK(a, five)", "k is 5");
  expect_refusal(given, "y = Split(a, five)", "do not add up");
  expect_refusal(given, "y = Range(z, z, z)", "must not be 0");
  expect_refusal(given, "y = Tile(a, huge)", "overflows");
  expect_refusal(given, "y = Pad(b, huge)", "overflows");
  expect_refusal(given, "y = ConstantOfShape(huge)", "more elements than");
  expect_refusal(given, R"(y = RegexFullMatch<pattern = "(">(a))", "no regular expression");
}

constexpr std::string_view kCounter = R"(
  <body = step (int64 i, bool go, int64 total) => (bool on, int64 next, int64[3] seen) {
    next = Add(total, one)  on = Less(next, three)  seen = Expand(i, width)
  }>)";
constexpr std::string_view kCounts =
    "int64 zero = {0}, int64 one = {1}, int64 three = {3}, int64 five = {5}, int64[1] width = {3}, "
    "bool yes = {1}";

TEST(Loop, HeedsTheConditionOnlyIfItHasOne) {
  EXPECT_EQ(integers(kCounts, fmt::format("y, s = Loop {} (five, yes, zero)", kCounter)),
            Integers{3});
  EXPECT_EQ(integers(kCounts, fmt::format(R"(y, s = Loop {} (five, "", zero))", kCounter)),
            Integers{5});
}

TEST(Loop, WithoutIterationsGivesTheDeclaredShape) {
  EXPECT_EQ(describe(result(kCounts, fmt::format("t, y = Loop {} (zero, yes, zero)", kCounter))),
            "int64[0, 3]");
}

TEST(Loop, CountsInnerIterationsTowardTheLimit) {
  const auto nested = fmt::format(R"(
    y = Loop <body = outer (int64 j, bool c, int64 t) => (bool d, int64 u) {{
      d = Identity(c)  u, s = Loop {} (five, "", t)
    }}> (five, yes, zero))",
                                  kCounter);
  const Limits before = limits();
  limits().loop_iterations = 29;
  expect_refusal<LimitExceeded>(kCounts, nested, "--max-loop-iterations");
  limits().loop_iterations = 30;
  EXPECT_EQ(integers(kCounts, nested), Integers{25});
  limits() = before;
}

TEST(Scan, FollowsAxesAndDirections) {
  const std::string_view given = "int64[2] start = {0, 0}, int64[2,3] x = {1, 2, 3, 10, 20, 30}";
  EXPECT_EQ(integers(given, R"(
    last, y = Scan <num_scan_inputs = 1, scan_input_axes = [-1], scan_input_directions = [1],
                    scan_output_axes = [1], scan_output_directions = [1],
                    body = step (int64[2] a, int64[2] b) => (int64[2] c, int64[2] d) {
      c = Add(a, b)  d = Identity(c)
    }> (start, x))"),
            (Integers{6, 5, 3, 60, 50, 30}));
}

TEST(Scan, InOpset8StopsAtEachLength) {
  const std::string_view given =
      "int64[2] n = {1, 2}, int64[2] start = {0, 0}, int64[2,2] x = {1, 2, 10, 20}";
  EXPECT_EQ(integers(given, R"(
    last, y = Scan <num_scan_inputs = 1, body = step (int64 a, int64 b) => (int64 c, int64 d) {
      c = Add(a, b)  d = Identity(c)
    }> (n, start, x))",
                     8),
            (Integers{1, 0, 10, 30}));
}

/// Of 40,000 draws, the mean lies within 4 standard errors: a fiftieth of their deviation.
void expect_moments(std::string_view node, double mean, double deviation) {
  const std::string_view given =
      "int64[1] n = {40000}, float p = {0.25}, bool yes = {1}, float[1,2] logits = {0, 1.0986123}";
  const auto nodes = fmt::format("x = Expand(p, n) y = {}", node);
  const Summary summary = summarize(result(given, nodes));
  EXPECT_NEAR(summary.mean, mean, deviation / 50) << node;
  EXPECT_NEAR(summary.rms, std::hypot(mean, deviation), deviation / 50) << node;
  EXPECT_EQ(reals(given, nodes), reals(given, nodes)) << node;
}

TEST(Random, DrawsAreRepeatableAndHaveTheirDistribution) {
  expect_moments("RandomNormal<shape = [40000], mean = 2.0, scale = 3.0>()", 2, 3);
  expect_moments("RandomUniformLike<low = 1.0, high = 3.0>(x)", 2, std::sqrt(1.0 / 3));
  expect_moments("Bernoulli(x)", 0.25, std::sqrt(3.0) / 4);
  expect_moments("Multinomial<sample_size = 40000>(logits)", 0.75, std::sqrt(3.0) / 4);
  expect_moments("Dropout(x, p, yes)", 0.25, 0.25 / std::sqrt(3.0));
}

struct VectorFunction {
  void (*ours)(std::span<const double>, std::span<double>);
  long double (*exact)(long double);
};

void expect_within_four_ulp(VectorFunction function) {
  Reals x{0.0, -0.0, INFINITY, -INFINITY, NAN, 5e-324, -5e-324, 1e-310, 1e308, -1e308, 709.7, -745};
  double size = 1e-20;
  while (size < 1000) {
    x.insert(x.end(), {size, -size});
    size *= 1.003;
  }
  x.push_back(1);  // an odd count leaves a partial vector
  Reals y = x;
  function.ours(y, y);
  for (size_t i = 0; i < x.size(); ++i) {
    const auto exact = static_cast<double>(function.exact(x[i]));
    if (y[i] == exact || (std::isnan(y[i]) && std::isnan(exact))) continue;
    ASSERT_NEAR(y[i], exact, 4 * (std::nextafter(std::abs(exact), INFINITY) - std::abs(exact)))
        << x[i];
  }
}

TEST(VectorMath, IsAccurateOnEveryInstructionSetOfThisProcessor) {
  using Wide = long double;
  const int64_t supported = hwy::SupportedTargets();
  // The lowest bit is the best target, so dropping one after another reaches each of them.
  for (int64_t targets = supported; (targets & HWY_STATIC_TARGET) != 0; targets &= targets - 1) {
    SCOPED_TRACE(hwy::TargetName(targets & -targets));
    hwy::SetSupportedTargetsForTest(targets);
    expect_within_four_ulp({vector_math::exp, std::exp});
    expect_within_four_ulp({vector_math::expm1, std::expm1});
    expect_within_four_ulp({vector_math::log, std::log});
    expect_within_four_ulp({vector_math::tanh, std::tanh});
    expect_within_four_ulp({vector_math::erf, std::erf});
    expect_within_four_ulp({vector_math::sigmoid, [](Wide x) { return 1 / (1 + std::exp(-x)); }});
    expect_within_four_ulp(
        {vector_math::softplus, [](Wide x) { return x > 100 ? x : std::log1p(std::exp(x)); }});
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Dft, MayRoundItsAnglesUnlessTheLengthIsAPowerOfTwo) {
  const Model model = parse_model(R"(<ir_version: 10, opset_import: ["" : 20]>
    g (float[n, 1] x) => (y) { y = DFT(x) })");
  const Program program(model.graph);
  const Step& step = program.steps()[0];
  const auto scale_for_ones = [&](int64_t length) {
    const Values x{Tensor::filled(DType::f32, {length, 1}, 1)};
    return step.op->extra_scale(*step.node, Inputs(x), step.kernel(Inputs(x))[0].tensor()).real();
  };
  EXPECT_EQ(scale_for_ones(512), 512);
  EXPECT_NEAR(scale_for_ones(400), 400 + 400 * M_PI * std::sqrt(200), 1e-6);
}

TEST(Scatter, RoundsOnlyIfItDoesArithmetic) {
  const Model model = parse_model(R"(<ir_version: 10, opset_import: ["" : 18]>
    g (float[2] x, int64[2] i) => (a, b) {
      a = ScatterElements(x, i, x)  b = ScatterElements<reduction = "add">(x, i, x)
    })");
  const Program program(model.graph);
  EXPECT_EQ(program.steps()[0].rounding, Rounding::exact);
  EXPECT_EQ(program.steps()[1].rounding, Rounding::sum);
}

}  // namespace
}  // namespace onnxwhy
