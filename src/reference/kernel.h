#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "graph/graph.h"
#include "support/error.h"

namespace onnxwhy {

/// The scope in which a node runs, for operators with subgraphs.
class Scope {
 public:
  virtual ~Scope() = default;
  /// Runs a subgraph of the node on its inputs, in order. It sees the values around the node.
  virtual Values run(const Graph& body, Values inputs) const = 0;
};

/// The inputs of one call of a kernel. An omitted one is `none`.
class Inputs {
 public:
  explicit Inputs(std::span<const Value> values, const Scope* scope = nullptr)
      : values_(values), scope_(scope) {}

  size_t size() const { return values_.size(); }
  bool has(size_t index) const { return index < size() && !values_[index].is_none(); }
  /// Throws if the input is omitted or no tensor.
  const Tensor& operator[](size_t index) const;
  std::span<const Value> values() const { return values_; }
  const Scope& scope() const;
  /// Other values in the same scope.
  Inputs with(std::span<const Value> values) const { return Inputs(values, scope_); }

 private:
  std::span<const Value> values_;
  const Scope* scope_;
};

/// A node, ready to run: a pure function, in float64 and int64, whose results carry the declared
/// types unrounded. It throws Error for inputs that the specification forbids and Unsupported for
/// what it cannot do; the interpreter adds the node's name. Surplus results are dropped.
using Kernel = std::function<Values(const Inputs&)>;

/// What a correct implementation in the declared type may do to an operator's result.
enum class Rounding : uint8_t {
  exact,        ///< moves or selects values, or is integer only: Reshape, Relu, MaxPool
  discrete,     ///< decides from floats, which it gets rounded to their type: Floor, Less, TopK
  requantized,  ///< rounds inner float arithmetic to integer codes: QuantizeLinear, QLinearConv
  single,       ///< rounds the exact result once or twice: Add, Div, Sqrt, DequantizeLinear
  sum,          ///< sums products of its inputs, and is linear in each: MatMul, Conv, ReduceMean
  composite,    ///< has inner steps, each as if its inputs moved by a rounding: Exp, Softmax
  random,       ///< draws numbers, so no result is the right one
  control,      ///< runs subgraphs, whose nodes round
};

struct Operator {
  std::string_view name;
  /// Reads the attributes and settles the opset's meaning, once. The node outlives the kernel.
  Kernel (*make)(const Node&);
  Rounding rounding;
  std::string_view domain = {};
  /// For error that `rounding` does not cover, such as from coordinates computed in float32: what
  /// to add to the rounding scale of the first output `y`, as a tensor of its shape or a scalar.
  Tensor (*extra_scale)(const Node&, const Inputs&, const Tensor& y) = nullptr;
};

}  // namespace onnxwhy
