// Small files that ask for unbounded memory or time by a way that no count of elements shows.

#include <gtest/gtest.h>

#include <cmath>

#include "graph/onnx_file.h"
#include "reference/interpreter.h"
#include "support/limits.h"

namespace onnxwhy {
namespace {

class HostileSizes : public testing::Test {
 protected:
  HostileSizes() { limits().tensor_bytes = 1 << 16; }
  ~HostileSizes() override { limits() = before_; }

  static Tensor result(std::string_view nodes, const Feeds& feeds) {
    std::string names;
    for (const auto& [name, value] : feeds) names += (names.empty() ? "" : ", ") + name;
    const Model model = parse_model(fmt::format(
        R"(<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]> g ({}) => (y) {{ {} }})",
        names, nodes));
    return run(model.graph, feeds).at(0).tensor();
  }

 private:
  Limits before_ = limits();
};

TEST_F(HostileSizes, LettersCountTowardsATensorsBytes) {
  const auto feeds = [](int64_t copies) -> Feeds {
    return {{"s", Tensor({1}, {std::string(1000, 'a')})},
            {"n", Tensor::of_integers(DType::i64, {1}, {copies})},
            {"zeros", Tensor::filled(DType::i64, {copies}, 0)}};
  };
  for (const char* nodes : {"y = Expand(s, n)", "y = Gather(s, zeros)",
                            "y = GatherElements(s, zeros)", "y = Tile(s, n)"}) {
    EXPECT_EQ(result(nodes, feeds(60)).strings().back(), std::string(1000, 'a')) << nodes;
    EXPECT_THROW(result(nodes, feeds(70)), LimitExceeded) << nodes;
  }
}

TEST_F(HostileSizes, AStringCannotDoubleWithoutEnd) {
  const auto doubled = [](double times) {
    return result(R"(y = Loop(n, "", s) <body = b (i, go, t) => (on, u) {
                       on = Identity(go)
                       u = StringConcat(t, t)
                     }>)",
                  {{"s", Tensor({}, {"a"})}, {"n", Tensor::filled(DType::i64, {}, times)}});
  };
  EXPECT_EQ(doubled(10).strings()[0], std::string(1024, 'a'));
  EXPECT_THROW(doubled(20), LimitExceeded);
}

TEST_F(HostileSizes, AttentionOverNothingMakesNoListOfItsTokensOrHeads) {
  constexpr int64_t kMany = 100'000;
  const auto feeds = [](int64_t tokens) -> Feeds {
    return {{"x", Tensor::filled(DType::f32, {1, tokens, 0}, 0)},
            {"last", Tensor::filled(DType::i32, {1}, 0)},
            {"total", Tensor::of_integers(DType::i32, {}, {tokens})},
            {"table", Tensor::filled(DType::f32, {1, 0}, 0)}};
  };
  const auto attention = [](int64_t heads, std::string_view option) {
    return fmt::format(R"(y = com.microsoft.GroupQueryAttention
        <num_heads = {}, kv_num_heads = 1, {} = 1> (x, x, x, "", "", last, total, table, table))",
                       heads, option);
  };
  EXPECT_EQ(describe(result(attention(2, "do_rotary"), feeds(3))), "float32[1, 3, 0]");
  EXPECT_THROW(result(attention(2, "do_rotary"), feeds(kMany)), LimitExceeded);
  EXPECT_THROW(result(attention(kMany, "smooth_softmax"), feeds(1)), LimitExceeded);
}

TEST_F(HostileSizes, APoolOverNothingVisitsNoTaps) {
  const Feeds feeds{{"x", Tensor::filled(DType::f32, {1, 2, INT32_MAX, 0}, 0)}};
  const Tensor norms = result("y = GlobalLpPool(x)", feeds);
  EXPECT_EQ(describe(norms), "float32[1, 2, 1, 1]");
  EXPECT_EQ(norms.reals()[1], 0);
  EXPECT_EQ(result("y = GlobalMaxPool(x)", feeds).reals()[1], -INFINITY);
  const char* indices = "m, y = MaxPool<kernel_shape = [2147483647, 1], pads = [0, 1, 0, 0]>(x)";
  EXPECT_EQ(result(indices, feeds).integer_list(), (Shape{-1, -1}));
}

}  // namespace
}  // namespace onnxwhy
