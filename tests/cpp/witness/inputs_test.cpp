#include "witness/inputs.h"

#include <gtest/gtest.h>

#include "graph/onnx_file.h"
#include "support/error.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

/// `weights` are initializers of zeros, by their shapes.
Graph graph_of(const std::string& text, const std::map<std::string, Shape>& weights = {}) {
  Graph graph = parse_model(R"(<ir_version: 10, opset_import: ["" : 18]> g )" + text).graph;
  for (const auto& [name, shape] : weights) {
    graph.initializers[name] = Tensor::filled(DType::f32, shape, 0);
    std::erase_if(graph.inputs, [&](const ValueInfo& input) { return input.name == name; });
  }
  return graph;
}

std::map<std::string, Tensor> generate(const Graph& graph, const InputOptions& options = {}) {
  std::vector<std::string> notes;
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, value] : bind_inputs(graph, obtain_inputs(graph, options), notes)) {
    tensors[name] = value.tensor();
  }
  return tensors;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Generate, IndicesStayInTheSmallestTableWhateverTheirName) {
  const Graph graph = graph_of(R"((int32[n, 200] a, float big, float small) => (float y, float z) {
    wide = Cast<to = 7>(a)
    flat = Flatten(wide)
    y = Gather(big, flat)
    two = Constant<value = int64 {2}>()
    moved = Add(flat, two)
    z = Gather<axis = 1>(small, moved)
  })",
                               {{"big", {50, 4}}, {"small", {1, 7}}});
  const Summary values = summarize(generate(graph).at("a"));
  EXPECT_EQ(values.min, 0);
  EXPECT_EQ(values.max, 4);
}

TEST(Generate, AnUnnamedMaskIsOnesAndADivisorIsPositive) {
  auto inputs = generate(graph_of(R"((int64[2, 50] a, float[99] b) => (bool y, float z) {
    y = Cast<to = 9>(a)
    z = Div(b, b)
  })"));
  EXPECT_EQ(inputs["a"].integer_list(), std::vector<int64_t>(100, 1));
  EXPECT_GT(summarize(inputs["b"]).min, 0);
}

TEST(Generate, MaskAndPositionsContinueTheCache) {
  Graph graph = graph_of(R"((int64[b, s] ids, int64[b, t] attention_mask, int64[b, s] position_ids,
      float[b, 2, p, 4] past_key) => (int64[b, s] ids) {})");
  auto inputs = generate(graph, {.shapes = {"s=3", "b=2"}});
  EXPECT_EQ(inputs["past_key"].shape(), (Shape{2, 2, 4, 4}));
  EXPECT_EQ(inputs["attention_mask"].shape(), (Shape{2, 7}));
  EXPECT_EQ(inputs["position_ids"].integer_list(), (Shape{4, 5, 6, 4, 5, 6}));

  (*graph.inputs[3].shape)[2].symbol = "past_length";
  (*graph.inputs[1].shape)[1].symbol = "past_length + 1";
  inputs = generate(graph);
  EXPECT_EQ(inputs["ids"].shape(), (Shape{1, 1}));
  EXPECT_EQ(inputs["attention_mask"].shape(), (Shape{1, 5}));
}

TEST(Generate, AnAxisThatIsAFormulaIsComputed) {
  Graph graph = graph_of("(float[1, s] a, float[1, t] b) => (float[1, s] a) {}");
  (*graph.inputs[1].shape)[1].symbol = "2*(s//3) - 1";
  EXPECT_EQ(generate(graph, {.shapes = {"a=1x10"}}).at("b").shape(), (Shape{1, 5}));
}

TEST(Generate, SizesFollowTheLayers) {
  const std::string patches = R"((float[n, c, h, w] x, float k, float table) => (float y) {
    grid = Conv<strides = [16, 16]>(x, k)
    tokens = Flatten(grid)
    y = Add(tokens, table)
  })";
  EXPECT_EQ(
      generate(graph_of(patches, {{"k", {2, 4, 16, 16}}, {"table", {1, 10, 2}}}))["x"].shape(),
      (Shape{1, 4, 48, 48}));
  EXPECT_EQ(generate(graph_of(patches, {{"k", {2, 1, 16, 16}}, {"table", {1}}}))["x"].shape(),
            (Shape{1, 1, 224, 224}));

  const Graph audio = graph_of(R"((float[n, 1, t] x, float k) => (float y) {
    a = Conv<strides = [5]>(x, k)
    y = Conv<dilations = [4]>(a, k)
  })",
                               {{"k", {1, 1, 10}}});
  EXPECT_EQ(generate(audio)["x"].shape(), (Shape{1, 1, 200}));
  const Graph dense =
      graph_of("(float[n, d] x, float w) => (float y) { y = MatMul(x, w) }", {{"w", {13, 2}}});
  EXPECT_EQ(generate(dense)["x"].shape(), (Shape{1, 13}));
}

TEST(Generate, SeedAndRangeSteerIt) {
  const Graph graph = graph_of("(int64[400] x) => (int64[400] x) {}");
  const auto drawn = [&](int64_t seed) {
    return generate(graph, {.ranges = {"x=-2,3"}, .seed = seed}).at("x");
  };
  EXPECT_EQ(drawn(1).integer_list(), drawn(1).integer_list());
  EXPECT_NE(drawn(1).integer_list(), drawn(2).integer_list());
  EXPECT_EQ(summarize(drawn(1)).min, -2);
  EXPECT_EQ(summarize(drawn(1)).max, 3);
}

TEST(Generate, BadFlagsSayWhatWasExpected) {
  const Graph graph = graph_of("(uint8[n, 3] x) => (uint8[n, 3] x) {}");
  EXPECT_EQ(error_of([&] { generate(graph, {.shapes = {"x=2,4"}}); }),
            "--shape x=2,4: expected a shape that fits uint8[n, 3], found [2, 4]");
  EXPECT_EQ(error_of([&] { generate(graph, {.shapes = {"y=2"}}); }),
            "--shape y=2: expected an input (`x`) or a dynamic axis (`n`), found `y`");
  EXPECT_EQ(error_of([&] { generate(graph, {.ranges = {"x=0,256"}}); }),
            "--range x=0,256: expected a range of uint8 values, found 0 to 256");
}

class Bind : public testing::Test {
 protected:
  Feeds bind(std::vector<Argument> arguments) {
    return bind_inputs(graph, {std::move(arguments)}, notes);
  }
  std::string refusal(const std::vector<Argument>& arguments) {
    return error_of([&] { bind(arguments); });
  }

  const Graph graph = graph_of("(float[n, 2] x, int32[1] past_0) => (float[n, 2] x) {}");
  const Tensor x = Tensor::of_reals(DType::f64, {1, 2}, {0.1, 2});
  const Tensor past = Tensor::of_integers(DType::i64, {1}, {-7});
  std::vector<std::string> notes;
};

TEST_F(Bind, NamesTakeTheirInputsAndTheRestGoInOrder) {
  const Feeds feeds = bind({{"past.0", true, past}, {"anything", false, x}});
  EXPECT_EQ(feeds.at("x").tensor().reals()[0], 0.1F);
  EXPECT_EQ(describe(feeds.at("past_0").tensor()), "int32[1]");
  EXPECT_EQ(feeds.at("past_0").tensor().integer(), -7);
  EXPECT_EQ(notes, (std::vector<std::string>{"input `past_0` was converted from int64 to int32",
                                             "input `x` was converted from float64 to float32"}));
}

TEST_F(Bind, SaysWhatWasExpectedAndFound) {
  const Argument first{"", false, x};
  EXPECT_EQ(refusal({{"y", true, x}}), "expected 2 inputs (`x` and `past_0`), found one named `y`");
  EXPECT_EQ(refusal({first}),
            "expected 2 inputs (`x` and `past_0`), found 1: nothing is given for `past_0`");
  EXPECT_EQ(refusal({first, first, first}), "expected 2 inputs (`x` and `past_0`), found 3");
  EXPECT_EQ(refusal({first, {"", false, Tensor::filled(DType::f32, {1}, 1)}}),
            "input `past_0`: expected int32[1], found float32[1]");
  EXPECT_EQ(refusal({first, {"", false, Tensor::of_integers(DType::i64, {1}, {1LL << 31})}}),
            "input `past_0`: expected int32[1], found int64[1] with 2147483648 at index 0, which "
            "int32 cannot hold");
  EXPECT_EQ(
      refusal({{"", false, x.reshaped({2})}}),
      "input `x`: expected float32[n, 2], found float64[2]; it lacks a leading axis of size 1");
  EXPECT_EQ(refusal({{"", false, Tensor::filled(DType::f64, {1, 2}, 1e300)}}),
            "input `x`: expected float32[n, 2], found float64[1, 2] with 1e+300 at index 0, which "
            "float32 cannot hold");
}

}  // namespace
}  // namespace onnxwhy
