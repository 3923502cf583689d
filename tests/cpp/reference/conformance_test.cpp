// ONNX's own test sets, from the folder `onnx/backend/test/data` of its Python package.
// One family runs by itself with --gtest_filter='Onnx/*node_conv*'.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "graph/onnx_file.h"
#include "reference/interpreter.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

namespace fs = std::filesystem;

/// The tolerances of ONNX's own runner.
constexpr double kRelativeTolerance = 1e-3;
constexpr double kAbsoluteTolerance = 1e-7;
/// The expected values were computed in their declared type, so they carry a few roundings at the
/// size of the largest one. The reference does not repeat those.
constexpr double kRoundingsInExpected = 4;

struct Exclusion {
  std::string_view prefix;
  std::string_view reason;
};

constexpr Exclusion kExclusions[] = {
    {"node_adagrad", "training operator"},
    {"node_adam", "training operator"},
    {"node_momentum", "training operator"},
    {"node_nesterov_momentum", "training operator"},
    {"simple_gradient_of_add", "training operator"},
    {"node_bernoulli", "the expected values are draws from NumPy's generator"},
    {"node_training_dropout_default", "the expected mask is drawn from NumPy's generator"},
    {"node_training_dropout_mask", "the expected mask is drawn from NumPy's generator"},
    {"node_training_dropout.", "the expected mask is drawn from NumPy's generator"},
    {"node_image_decoder", "image decoding"},
    {"node_resize_downsample_scales_linear_align_corners",
     "expects a fractional length where the specification's formula has the output's"},
    {"node_resize_downsample_scales_cubic_align_corners",
     "expects a fractional length where the specification's formula has the output's"},
    {"node_maxunpool_export_with_output_shape",
     "reads the indices in another shape than the output's, so it would not undo MaxPool"},
};

struct Case {
  std::string name;
  fs::path folder;

  /// A prefix that ends in a full stop is a whole name.
  bool matches(const Exclusion& exclusion) const {
    return (name + ".").starts_with(exclusion.prefix);
  }
};

void PrintTo(const Case& test, std::ostream* out) { *out << test.name; }

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  const char* root = std::getenv("ONNXWHY_ONNX_TEST_DATA");
  if (root == nullptr) return cases;
  for (const std::string set : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(fs::path(root) / set, missing)) {
      std::string name = set + entry.path().filename().string().substr(std::size("test") - 1);
      std::replace_if(name.begin(), name.end(), [](char c) { return std::isalnum(c) == 0; }, '_');
      if (entry.is_directory()) cases.push_back({name, entry.path()});
    }
  }
  std::sort(cases.begin(), cases.end(), [](auto& a, auto& b) { return a.name < b.name; });
  return cases;
}

std::vector<Case> included_cases() {
  std::vector<Case> cases = all_cases();
  for (const Exclusion& exclusion : kExclusions) {
    std::erase_if(cases, [&](const Case& test) { return test.matches(exclusion); });
  }
  return cases;
}

void expect_close(const Tensor& expected, const Tensor& actual) {
  ASSERT_EQ(describe(actual), describe(expected));
  if (!is_float(expected.type()) || bits_of(expected.type()) < 16) {
    EXPECT_EQ(difference(expected, actual.narrowed()).unequal, 0);
    return;
  }
  const double floor = kAbsoluteTolerance + kRoundingsInExpected * unit_roundoff(expected.type()) *
                                                summarize(expected).largest();
  const auto want = expected.reals();
  const auto got = actual.narrowed().reals();
  for (size_t i = 0; i < want.size(); ++i) {
    if (want[i] == got[i] || (std::isnan(want[i]) && std::isnan(got[i]))) continue;
    ASSERT_TRUE(std::isfinite(want[i])) << got[i] << " for " << want[i] << " at element " << i;
    ASSERT_NEAR(got[i], want[i], floor + kRelativeTolerance * std::abs(want[i])) << "element " << i;
  }
}

void expect_close(const Value& expected, const Value& actual) {
  ASSERT_EQ(actual.kind(), expected.kind());
  if (expected.is_none()) return;
  if (expected.is_tensor()) return expect_close(expected.tensor(), actual.tensor());
  ASSERT_EQ(actual.items().size(), expected.items().size());
  for (size_t i = 0; i < expected.items().size(); ++i) {
    expect_close(expected.items()[i], actual.items()[i]);
  }
}

Value read(const fs::path& data, std::string_view role, size_t index, const ValueInfo& declared) {
  return decode_value(map_file(data / fmt::format("{}_{}.pb", role, index)), declared);
}

TEST(OnnxTestData, IsInstalledAndHasEveryExclusion) {
  const std::vector<Case> cases = all_cases();
  ASSERT_FALSE(cases.empty()) << "set ONNXWHY_ONNX_TEST_DATA to the folder backend/test/data of "
                                 "the Python package onnx, as `make test` does";
  for (const Exclusion& exclusion : kExclusions) {
    EXPECT_TRUE(std::any_of(cases.begin(), cases.end(),
                            [&](const Case& test) { return test.matches(exclusion); }))
        << "no test is left for " << exclusion.prefix << " (" << exclusion.reason << ")";
  }
}

class Conformance : public testing::TestWithParam<Case> {};

TEST_P(Conformance, Passes) {
  const Model model = load_model(GetParam().folder / "model.onnx");
  const Graph& graph = model.graph;
  int data_sets = 0;
  for (const auto& data : fs::directory_iterator(GetParam().folder)) {
    if (!data.is_directory()) continue;
    ++data_sets;
    Feeds feeds;
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      feeds[graph.inputs[i].name] = read(data, "input", i, graph.inputs[i]);
    }
    const Values outputs = run(graph, feeds, specified_arithmetic);
    ASSERT_EQ(outputs.size(), graph.outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      SCOPED_TRACE(graph.outputs[i].name);
      expect_close(read(data, "output", i, graph.outputs[i]), outputs[i]);
    }
  }
  EXPECT_GT(data_sets, 0);
}

INSTANTIATE_TEST_SUITE_P(Onnx, Conformance, testing::ValuesIn(included_cases()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace onnxwhy
