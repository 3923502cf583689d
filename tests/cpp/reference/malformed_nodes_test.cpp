// Seeded nonsense as attributes and inputs: a kernel computes or throws an Error, and nothing else.
// An access out of bounds or an overflow shows here when the sanitizers are on.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "reference/kernel.h"
// The list of families uses the types above.
#include "reference/families.h"
#include "support/limits.h"

namespace onnxwhy {
namespace {

constexpr int kNodesPerOperator = 100;
constexpr int64_t kTensorBytes = 1 << 16;

class Nonsense {
 public:
  Node node(const Operator& op) {
    Node node{.op_type = std::string(op.name), .opset = pick({6, 9, 11, 13, 18, 27})};
    node.outputs.assign(pick({1, 1, 2, 3}), "y");
    for (const char* name :
         {"axis", "batch_axis", "time_axis", "batch_dims", "blocksize", "k", "start", "end", "to",
          "dtype", "sample_size", "maxsplit", "output_datatype", "num_outputs"}) {
      if (one_in(3)) node.attributes[name] = integer();
    }
    for (const char* name : {"keepdims", "allowzero", "broadcast", "fmod", "exclusive", "reverse",
                             "inverse", "onesided", "upper", "new_axis", "noop_with_empty_axes"}) {
      node.attributes[name] = pick<int64_t>({0, 1});
    }
    for (const char* name : {"axes", "perm", "pads", "split", "starts", "ends", "shape"}) {
      if (one_in(2)) node.attributes[name] = integers(pick({0, 1, 1, 2, 2, 4}));
    }
    if (one_in(2))
      node.attributes["mode"] = pick<std::string>({"edge", "reflect", "wrap", "circular"});
    if (one_in(2)) node.attributes["reduction"] = pick<std::string>({"add", "mul", "max"});
    node.attributes["direction"] = pick<std::string>({"LEFT", "RIGHT"});
    return node;
  }

  Values inputs() {
    using enum DType;
    const DType common = pick({f32, f32, i64, i64, i8, u64, f16, boolean, string, u4});
    Values values(pick({1, 2, 2, 3, 3, 4, 5}));
    for (size_t i = 0; i < values.size(); ++i) {
      if (one_in(12)) continue;
      const bool data = i == 0 || one_in(2);
      values[i] = tensor(data ? common : i64, data ? pick({0, 1, 2, 2, 3, 4}) : pick({0, 1, 1, 2}));
      if (one_in(12)) values[i] = Value::sequence({values[i], tensor(common, 2)});
    }
    return values;
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[engine_() % options.size()];
  }

  bool one_in(int count) { return engine_() % count == 0; }

  int64_t integer() {
    if (one_in(6)) return pick<int64_t>({INT64_MIN, -INT64_MAX, INT64_MAX, int64_t{1} << 40, -99});
    return pick({-2, -1, 0, 0, 1, 1, 1, 2, 2, 3, 7, 8});
  }

  std::vector<int64_t> integers(int64_t count) {
    std::vector<int64_t> values(count);
    for (int64_t& value : values) value = integer();
    return values;
  }

  Tensor tensor(DType type, int rank) {
    Shape shape(rank);
    for (int64_t& size : shape) size = pick({0, 1, 1, 1, 2, 2, 2, 2, 4});
    if (rank > 1 && one_in(12)) {  // no elements, but an axis that a loop could not get through
      shape[engine_() % rank] = int64_t{1} << 40;
      shape[engine_() % rank] = 0;
      if (std::count(shape.begin(), shape.end(), 0) == 0) shape.push_back(0);
    }
    const int64_t count = count_of(shape);
    if (type == DType::string) {
      return {shape, std::vector(count, pick<std::string>({"", "-3", " a b ", "\xff"}))};
    }
    if (!is_float(type) || one_in(2))
      return Tensor::of_integers(type, shape, integers(count)).narrowed();
    std::vector<double> values(count);
    for (double& value : values)
      value = pick<double>({0, -0.5, 1, 3, 1e30, NAN, INFINITY, -INFINITY});
    return Tensor::of_reals(type, shape, values);
  }

  std::mt19937_64 engine_;
};

TEST(MalformedNodes, AreComputedOrRefused) {
  const Limits before = limits();
  limits().tensor_bytes = kTensorBytes;
  Nonsense nonsense;
  int computed = 0;
  for (const auto family :
       {activations_operators, arithmetic_operators, cast_operators, containers_operators,
        determinant_operators, generators_operators, indexing_operators, logic_operators,
        math_operators, movement_operators, ordering_operators, padding_operators, random_operators,
        reductions_operators, shapes_operators, signal_operators, strings_operators}) {
    for (const Operator& op : family()) {
      SCOPED_TRACE(op.name);
      for (int i = 0; i < kNodesPerOperator; ++i) {
        const Node node = nonsense.node(op);
        const Values inputs = nonsense.inputs();
        try {
          EXPECT_FALSE(op.make(node)(Inputs(inputs)).empty());
          ++computed;
        } catch (const Error& error) {
          EXPECT_STRNE(error.what(), "");
        }
      }
    }
  }
  limits() = before;
  EXPECT_GT(computed, 20 * kNodesPerOperator) << "too little gets past the kernels' first checks";
}

}  // namespace
}  // namespace onnxwhy
