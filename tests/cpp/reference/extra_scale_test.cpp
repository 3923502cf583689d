#include <gtest/gtest.h>

#include "graph/onnx_file.h"
#include "reference/interpreter.h"

namespace onnxwhy {
namespace {

Model model_of(const std::string& graph) {
  return parse_model(R"(<ir_version: 10, opset_import: ["": 20]>)" + graph);
}

/// The extra scale of a graph's only node, whose inputs are all weights.
std::vector<double> extra_scale_of(const std::string& graph) {
  const Model model = model_of(graph);
  const Program program(model.graph);
  const Execution execution(program, {});
  const Step& step = program.steps().at(0);
  const Values inputs = execution.inputs_of(step);
  const Tensor y = execution.evaluate(step).at(0).tensor();
  const auto scale = step.op->extra_scale(*step.node, Inputs(inputs), y).reals();
  return {scale.begin(), scale.end()};
}

TEST(ExtraScale, ResizeHasTheSlopeTimesTheCoordinate) {
  const auto scale = extra_scale_of(R"(
    g () => (float[6] y) <float[3] x = {0, 10, 10}, float[1] scales = {2}> {
      y = Resize <mode = "linear"> (x, "", scales)
    })");
  EXPECT_NEAR(scale.at(1), 10 * (0.25 + 1), 1e-6);
  EXPECT_NEAR(scale.at(2), 10 * (0.75 + 1), 1e-6);
  EXPECT_NEAR(scale.at(4), 0, 1e-6);
}

TEST(ExtraScale, GridSampleHasTheSlopeTimesTheLength) {
  const auto scale = extra_scale_of(R"(
    g () => (float[1, 1, 1, 1] y)
    <float[1, 1, 1, 4] x = {0, 3, 6, 9}, float[1, 1, 1, 2] grid = {0, 0}> {
      y = GridSample <padding_mode = "border"> (x, grid)
    })");
  EXPECT_NEAR(scale.at(0), 3 * 4, 1e-6);
}

TEST(ExtraScale, GemmCountsAnAddendThatCancels) {
  const auto scale = extra_scale_of(R"(
    g () => (float[1, 1] y) <float[1, 1] a = {2}, float[1] c = {4}> {
      y = Gemm <beta = -1.0> (a, a, c)
    })");
  EXPECT_EQ(scale.at(0), 8);
}

TEST(ExtraScale, NearestResizeIsExact) {
  const Model model = model_of(R"(
    g () => (float[4] y) <float[2] x = {0, 10}, float[1] scales = {2}> {
      y = Resize (x, "", scales)
    })");
  EXPECT_EQ(Program(model.graph).steps().at(0).rounding, Rounding::exact);
}

}  // namespace
}  // namespace onnxwhy
