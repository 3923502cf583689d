#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "graph/onnx_file.h"
#include "reference/interpreter.h"
#include "reference/quant/cpu_prediction.h"
#include "reference/quant/pair_sums.h"
#include "reference/registry.h"

namespace onnxwhy {
namespace {

Model model_of(std::string_view graph) {
  return parse_model(
      R"(<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1, "ai.onnx.ml": 3]>)" +
      std::string(graph));
}

std::vector<double> values_of(const Value& value) {
  const auto values = value.tensor().reals();
  return {values.begin(), values.end()};
}

TEST(Quantize, RoundsTiesToEvenAndSaturates) {
  const Model model = model_of(R"(g (float[6] x) => (int8[6] y) <float s = {2}, int8 z = {1}>
      { y = QuantizeLinear(x, s, z) })");
  const Tensor x = Tensor::of_reals(DType::f32, {6}, {1, 3, -5, 1e30, -INFINITY, NAN});
  EXPECT_EQ(values_of(run(model.graph, {{"x", x}})[0]),
            (std::vector<double>{1, 3, -1, 127, -128, -128}));
}

TEST(Operators, NameWhatIsWrongWithTheirInputs) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"QuantizeLinear(x, three)", "the scale must have shape [2]"},
      {"QuantizeLinear<axis = 5>(x, three)", "axis 5"},
      {"QuantizeLinear<block_size = 2>(x, x)", "the scale must have shape [2, 1]"},
      {"DequantizeLinear(codes, one, signed)", "its zero point is int8"},
      {"MatMulInteger(x, codes)", "expected int8 or uint8"},
      {"QLinearMatMul(codes, one, zero, codes, three, zero, one, zero)", "[3]"},
      {"ConvInteger(codes, codes)", "[2, 2]"},
      {"com.microsoft.MatMulNBits<K = 2, N = 2, block_size = 16>(x, codes, x)",
       "2 rows of 8 bytes"},
      {"com.microsoft.Attention<num_heads = 1>(x, x)", "must have shape [?, ?, ?]"},
      {"com.microsoft.SkipLayerNormalization(x, three, three)", "[3]"},
      {"ai.onnx.ml.Scaler<scale = [1.0, 2.0, 3.0]>(x)", "scale has 3 values for 2 features"},
      {"ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0, 3.0]>(x)", "no rows of 2"},
      {"ai.onnx.ml.OneHotEncoder<cats_int64s = [1], zeros = 0>(x)", "element 1 is in no category"},
      {R"(ai.onnx.ml.TreeEnsembleRegressor<nodes_treeids = [0], nodes_nodeids = [0], nodes_values = [0.0],
          nodes_featureids = [0], nodes_modes = ["BRANCH_LT"], nodes_truenodeids = [0],
          nodes_falsenodeids = [0]>(x))",
       "a tree has a cycle"},
  };
  for (const auto& [call, cause] : cases) {
    const Model model =
        model_of(R"(g () => (float y) <float[2, 2] x = {1, 2, 3, 4}, float one = {1},
        float[3] three = {1, 2, 3}, uint8[2, 2] codes = {1, 2, 3, 4}, uint8 zero = {0}, int8 signed = {0}>
        { y = )" +
                 call + "}");
    try {
      run(model.graph, {});
      ADD_FAILURE() << call;
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
}

TEST(MachineLearning, MapsBecomeVectors) {
  const Model model = model_of(R"(g (map(int64, float) x) => (float[] a, float[] b, int64[] c) {
      a = ai.onnx.ml.DictVectorizer<int64_vocabulary = [3, 9, 1]>(x)
      b = ai.onnx.ml.CastMap(x)
      c = ai.onnx.ml.CastMap<cast_to = "TO_INT64", map_form = "SPARSE", max_map = 4>(x) })");
  const Value x = Value::map(Tensor::of_integers(DType::i64, {2}, {3, 1}),
                             Tensor::of_reals(DType::f32, {2}, {2.5, 7}));
  const Values y = run(model.graph, {{"x", x}});
  EXPECT_EQ(values_of(y[0]), (std::vector<double>{2.5, 0, 7}));
  EXPECT_EQ(values_of(y[1]), (std::vector<double>{7, 2.5}));
  EXPECT_EQ(values_of(y[2]), (std::vector<double>{0, 7, 0, 2}));
}

TEST(MachineLearning, BranchesSeeTheDeclaredType) {
  const Model model = model_of(R"(g (float[1, 1] x) => (float[] y) {
      y = ai.onnx.ml.TreeEnsembleRegressor<nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2],
          nodes_values = [1.0, 0.0, 0.0], nodes_featureids = [0, 0, 0],
          nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"], nodes_truenodeids = [1, 0, 0],
          nodes_falsenodeids = [2, 0, 0], target_treeids = [0, 0], target_nodeids = [1, 2],
          target_ids = [0, 0], target_weights = [10.0, 20.0]>(x) })");
  const auto at = [&](double x) {
    return run(model.graph, {{"x", Tensor(DType::f32, {1, 1}, Buffer<double>(1, x))}})[0]
        .tensor()
        .real();
  };
  EXPECT_EQ(at(1 + 1e-9), 10);
  EXPECT_EQ(at(1 + 1e-6), 20);
}

TEST(MachineLearning, ProbitInvertsTheNormalDistribution) {
  const Model model = model_of(R"(g (double[5, 1] x) => (float[] y) {
      y = ai.onnx.ml.LinearRegressor<coefficients = [1.0], post_transform = "PROBIT">(x) })");
  const std::vector<double> p{1e-30, 0.01, 0.49, 0.5, 0.975};
  const auto y = values_of(run(model.graph, {{"x", Tensor::of_reals(DType::f64, {5, 1}, p)}})[0]);
  for (size_t i = 0; i < p.size(); ++i)
    EXPECT_NEAR(std::erfc(-y[i] / std::sqrt(2)) / 2 / p[i], 1, 1e-13);
}

/// The `extra_scale` of a graph's only node, times the unit roundoff of float32.
std::vector<double> allowance_of(const Model& model) {
  const Program program(model.graph);
  const Step& step = program.steps().at(0);
  const Execution execution(program, {});
  const Values inputs = execution.inputs_of(step);
  auto scale = values_of(
      step.op->extra_scale(*step.node, Inputs(inputs), execution.evaluate(step)[0].tensor()));
  for (double& value : scale) value *= unit_roundoff(DType::f32);
  return scale;
}

TEST(ExtraScale, CoversATieInDynamicQuantizationAndNothingElse) {
  const Model model = model_of(R"(g () => (float[] y)
      <float[2, 2] a = {255, 7.5, 3, 7.25}, int8[2, 1] b = {5, -3}, float scale = {0.5}>
      { y = com.microsoft.DynamicQuantizeMatMul(a, b, scale) })");
  EXPECT_EQ(allowance_of(model), (std::vector<double>{1.5, 0}));
}

TEST(ExtraScale, CoversInt8ActivationsOnlyWhereTheFileAllowsThem) {
  const auto at_level = [](int level) {
    return allowance_of(model_of(fmt::format(R"(g () => (float[] y)
        <float[1, 2] a = {{127, 1}}, uint8[1, 1, 8] b = {{203, 0, 0, 0, 0, 0, 0, 0}}, float[1] scale = {{1}}>
        {{ y = com.microsoft.MatMulNBits<K = 2, N = 1, block_size = 16, accuracy_level = {}>(a, b, scale) }})",
                                             level)))[0];
  };
  EXPECT_EQ(at_level(0), 0);
  EXPECT_DOUBLE_EQ(at_level(4), 5 / std::sqrt(12));  // weights 3 and 4, and a step of 1
}

TEST(PairSums, EqualThePlainDefinition) {
  std::mt19937 random(0);
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t height = 1 + trial % 3;
    const int64_t depth = 1 + trial % 7;
    const int64_t width = 1 + 2 * trial;
    std::vector<uint8_t> codes(depth * width);
    std::vector<int8_t> weights(height * depth);
    for (uint8_t& code : codes) code = static_cast<uint8_t>(random() | 128);
    for (int8_t& weight : weights) weight = static_cast<int8_t>(random());

    std::vector<double> expected(height * width);
    int64_t saturated = 0;
    for (int64_t at = 0; at < height * width; ++at) {
      const auto product = [&](int64_t k) {
        return weights[at / width * depth + k] * codes[k * width + at % width];
      };
      for (int64_t k = 0; k + 1 < depth; k += 2) {
        const int sum = product(k) + product(k + 1);
        const int change = std::clamp(sum, INT16_MIN, INT16_MAX) - sum;
        expected[at] += change;
        saturated += change != 0 ? 1 : 0;
      }
    }
    std::vector<double> changes(height * width);
    const auto counts = saturate_pair_sums({codes.data(), weights.data(), height, depth, width},
                                           {changes.data(), width, 1});
    EXPECT_EQ(changes, expected);
    EXPECT_EQ(counts.saturated_pair_sums, saturated);
  }
}

constexpr std::string_view kQdqLayer = R"(g (float[1, 4] x) => (float[1, 1] y)
    <float one = {1}, float step = {256}, int8 zero = {0}, int8[4, 1] w = {127, 127, 127, -127}> {
      xq = QuantizeLinear(x, one, zero)
      xd = DequantizeLinear(xq, one, zero)
      wd = DequantizeLinear(w, one, zero)
      [layer] sum = MatMul(xd, wd)
      yq = QuantizeLinear(sum, step, zero)
      y = DequantizeLinear(yq, step, zero) })";

TEST(Prediction, SaturatesInt8ActivationsOnceTheyAreShifted) {
  const Model model = model_of(kQdqLayer);
  const Feeds feeds{{"x", Tensor::of_reals(DType::f32, {1, 4}, {100, 100, 0, 0})}};
  for (const CpuProfile cpu : {CpuProfile::vnni, CpuProfile::arm}) {
    const CpuPrediction exact = predict_on_cpu(model.graph, feeds, cpu);
    EXPECT_EQ(exact.outputs[0].tensor().real(), 99 * 256);  // 25400
    EXPECT_TRUE(exact.layers.empty());
  }
  const CpuPrediction saturated = predict_on_cpu(model.graph, feeds, CpuProfile::avx2);
  EXPECT_EQ(saturated.outputs[0].tensor().real(), 256);  // 32767 - 2 * 128 * 127
  ASSERT_EQ(saturated.layers.size(), 1);
  const SaturatingLayer& layer = saturated.layers[0];
  EXPECT_EQ(layer.node, "layer");
  EXPECT_EQ(layer.weight, "w");
  EXPECT_EQ(layer.pair_sums, 2);
  EXPECT_EQ(layer.saturated_pair_sums, 1);
  EXPECT_EQ(layer.largest_change, 98 * 256);
}

TEST(SaturationRisks, CountThePairsThatCanOverflow) {
  const auto risks = saturation_risks(model_of(kQdqLayer).graph);
  ASSERT_EQ(risks.size(), 1);
  EXPECT_EQ(risks[0].node, "layer");
  EXPECT_EQ(risks[0].pairs, 2);
  EXPECT_EQ(risks[0].risky_pairs, 1);
}

TEST(SaturationRisks, LookIntoSubgraphsAndSpareSafeLayers) {
  const Model model = model_of(
      R"(g (bool c, uint8[1, 2] x, int8[1, 2] signed, int8[2, 1] fed) => (int32[] y, int32[] z)
      <int8[2, 1] large = {-65, -64}, int8[2, 1] small = {-64, -64}, uint8[2, 1] unsigned = {255, 255}> {
        y = If(c) <then_branch = a () => (int32[] r) { r = MatMulInteger(x, large) },
                   else_branch = b () => (int32[] s) { s = MatMulInteger(x, small) }>
        u = MatMulInteger(x, unsigned)
        v = MatMulInteger(signed, large)
        unknown = MatMulInteger(x, fed)
        z = Sum(u, v, unknown) })");
  std::vector<std::string> found;
  for (const SaturationRisk& risk : saturation_risks(model.graph))
    found.push_back(risk.node + ":" + risk.weight);
  EXPECT_EQ(found, (std::vector<std::string>{"r:large", "unknown:"}));
}

}  // namespace
}  // namespace onnxwhy
