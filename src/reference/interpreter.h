#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "reference/kernel.h"

namespace onnxwhy {

class Program;

/// A node with its kernel.
struct Step {
  const Node* node = nullptr;
  const Operator* op = nullptr;  ///< null where a function body stands in, or nothing does
  Rounding rounding = Rounding::composite;
  Kernel kernel;
  std::vector<std::string> last_uses;  ///< values that no later step and no output needs
  std::vector<std::shared_ptr<const Program>> bodies;
};

/// A graph with its kernels made. The graph must outlive it. A node that cannot be computed throws
/// only when it runs.
class Program {
 public:
  explicit Program(const Graph& graph);

  const Graph& graph() const { return *graph_; }
  const std::vector<Step>& steps() const { return steps_; }

 private:
  const Graph* graph_;
  std::vector<Step> steps_;
};

/// How a step's results come from its inputs, in subgraphs too.
using Arithmetic = std::function<Values(const Step&, const Inputs&)>;

/// Float64 throughout: not even a Cast to float16 or float32 rounds.
Values exact_arithmetic(const Step& step, const Inputs& inputs);
/// Float64, but a Cast rounds as the specification says.
Values specified_arithmetic(const Step& step, const Inputs& inputs);
/// Each result rounded to its declared type, as on a device that really computes in it.
Values declared_arithmetic(const Step& step, const Inputs& inputs);

/// One run of a program, a step at a time, so that a caller can look at values and replace them.
class Execution {
 public:
  Execution(const Program& program, const Feeds& feeds, Arithmetic arithmetic = exact_arithmetic,
            const Execution* outer = nullptr);

  /// The step's results from the present values, by this run's arithmetic or by another.
  Values evaluate(const Step& step) const { return evaluate(step, arithmetic_); }
  Values evaluate(const Step& step, const Arithmetic& arithmetic) const;
  /// Stores the step's results and frees what it was the last to use.
  void finish(const Step& step, Values results);

  Values inputs_of(const Step& step) const;
  Value get(const std::string& name) const;
  void set(const std::string& name, Value value);
  Values outputs() const;

 private:
  const Program* program_;
  Arithmetic arithmetic_;
  const Execution* outer_;
  std::unordered_map<std::string, Value> values_;
};

/// Runs a whole graph and returns its outputs in order.
Values run(const Program& program, const Feeds& feeds,
           const Arithmetic& arithmetic = exact_arithmetic);
Values run(const Graph& graph, const Feeds& feeds, const Arithmetic& arithmetic = exact_arithmetic);

}  // namespace onnxwhy
