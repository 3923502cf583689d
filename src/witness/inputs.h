#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "witness/source.h"

namespace onnxwhy {

struct InputOptions {
  std::vector<std::string> files;   ///< --inputs: FILE, FOLDER or NAME=FILE
  std::vector<std::string> shapes;  ///< --shape: NAME=1,3,224,224, or AXIS=8 for a named axis
  std::vector<std::string> ranges;  ///< --range: NAME=LOW,HIGH
  int64_t seed = 0;
};

/// Inputs as the user gave them, before they are bound to the file's.
struct GivenInputs {
  std::vector<Argument> arguments;
  Feeds containers;                ///< sequences and optionals, by the file's names
  std::vector<std::string> notes;  ///< conversions made
  std::vector<std::string> files;  ///< those that were read
};

/// Reads `options.files`, or, if there are none, makes seeded inputs that are valid for `graph`.
GivenInputs obtain_inputs(const Graph& graph, const InputOptions& options);

/// `tensor` as the input `declared`. Makes and notes a harmless conversion, and otherwise throws an
/// Error that says what was expected and what was found.
Tensor conform(const ValueInfo& declared, const Tensor& tensor, std::vector<std::string>& notes);

/// Binds by name where the user gave names and by position otherwise, and conforms each.
/// Throws an Error for a name or count that does not fit.
Feeds bind_inputs(const Graph& graph, const GivenInputs& given, std::vector<std::string>& notes);

}  // namespace onnxwhy
