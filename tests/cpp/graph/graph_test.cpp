#include <gtest/gtest.h>

#include "graph/onnx_file.h"
#include "graph/rewrite.h"
#include "support/error.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

Model parsed(const std::string& text) {
  return parse_model(R"(<ir_version: 10, opset_import: ["": 21, "local": 1]>)" + text);
}

std::vector<std::string> labels(const Model& model) {
  std::vector<std::string> names;
  names.reserve(model.graph.nodes.size());
  for (const Node& node : model.graph.nodes) names.push_back(node.label());
  return names;
}

TEST(Graph, IsSortedOnLoadCountingWhatSubgraphsRead) {
  const Model model = parsed(R"(g (bool c, float x) => (float y) {
    y = If (c) <then_branch = a () => (float t) { t = Neg (late) }, else_branch = b () => (float e) { e = Abs (x) }>
    late = Exp (x) })");
  EXPECT_EQ(labels(model), (std::vector<std::string>{"late", "y"}));
}

TEST(Graph, InlinesLocalFunctionsWithTheirAttributes) {
  const Model model =
      parsed(R"(g (float x) => (float y) { [call] y = local.Leak <slope = 0.25> (x) }
    <domain: "local", opset_import: ["": 21]>
    Leak <slope> (a) => (b) { [inner] x = LeakyRelu <alpha: float = @slope> (a) [last] b = Neg (x) })");
  EXPECT_EQ(labels(model), (std::vector<std::string>{"call/inner", "call/last"}));
  EXPECT_EQ(model.graph.nodes[0].real("alpha"), 0.25);
  EXPECT_NE(model.graph.nodes[0].outputs[0], "x");
}

TEST(Graph, RefusesAFunctionThatCallsItself) {
  EXPECT_THROW(parsed(R"(g (float x) => (float y) { y = local.F (x) }
    <domain: "local", opset_import: ["local": 1]> F (a) => (b) { b = local.F (a) })"),
               Error);
}

TEST(Graph, ACutKeepsOnlyWhatItNeeds) {
  const Model model = parsed(
      R"(g (float x) => (float y) <float v = {1}, float w = {2}> { a = Add (x, v) b = Mul (a, w) y = Neg (b) })");
  const Model part =
      cut(model, {{.name = "a", .type = DType::f32}}, {{.name = "b", .type = DType::f32}});
  EXPECT_EQ(labels(part), std::vector<std::string>{"b"});
  ASSERT_EQ(part.graph.inputs.size(), 1);
  EXPECT_EQ(part.graph.inputs[0].name, "a");
  EXPECT_EQ(part.graph.initializers.size(), 1);
}

TEST(Graph, VariantsShareOneCopyOfLargeWeights) {
  Model model = parsed("g (float x) => (float y) { y = Identity (x) }");
  model.graph.initializers["large"] = Tensor::filled(DType::f32, {5'000'000}, 0.5).narrowed();
  model.graph.initializers["packed"] = Tensor::of_integers(DType::i4, {3}, {-8, 7, -1});
  ScratchFolder folder;
  VariantWriter writer(folder);
  writer.write(model);
  const std::string second = writer.write(model);
  EXPECT_LT(map_file(second).data.size(), 1000);
  EXPECT_LT(map_file(folder.path() + "/2.weights").data.size(), 21'000'000);
  for (const auto& [name, tensor] : load_model(second).graph.initializers) {
    EXPECT_TRUE(difference(model.graph.initializers[name], tensor).identical()) << name;
  }
}

}  // namespace
}  // namespace onnxwhy
