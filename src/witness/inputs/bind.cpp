#include "support/error.h"
#include "support/text.h"
#include "tensor/files/convert.h"
#include "witness/inputs.h"
#include "witness/inputs/declared.h"

namespace onnxwhy {
namespace {

/// The usual slips, where one of them would explain a shape that does not fit.
std::string_view shape_hint(const ValueInfo& declared, const Shape& shape) {
  Shape batched = shape;
  batched.insert(batched.begin(), 1);
  if (shape_fits(declared, batched)) return "; it lacks a leading axis of size 1";
  if (shape.size() == 4) {
    if (shape_fits(declared, {shape[0], shape[3], shape[1], shape[2]})) {
      return "; it would fit with the channels first: transpose(0, 3, 1, 2)";
    }
    if (shape_fits(declared, {shape[0], shape[2], shape[3], shape[1]})) {
      return "; it would fit with the channels last: transpose(0, 2, 3, 1)";
    }
  }
  return "";
}

[[noreturn]] void refuse(const ValueInfo& declared, const Tensor& tensor, std::string_view detail) {
  fail("input `{}`: expected {}, found {}{}", declared.name, describe(declared), describe(tensor),
       detail);
}

std::string expected_inputs(const Graph& graph) {
  return fmt::format("{} ({})", counted(std::ssize(graph.inputs), "input"),
                     quoted_list(input_names(graph)));
}

}  // namespace

Tensor conform(const ValueInfo& declared, const Tensor& tensor, std::vector<std::string>& notes) {
  const DType from = tensor.type();
  const DType to = declared.type == DType::undefined ? from : declared.type;
  const bool same_kind = (is_float(from) && is_float(to)) || (is_whole(from) && is_whole(to));
  if (from != to && !same_kind) refuse(declared, tensor, "");
  if (!shape_fits(declared, tensor.shape())) {
    refuse(declared, tensor, shape_hint(declared, tensor.shape()));
  }
  if (from == to) return tensor;

  if (const auto misfit = first_misfit(tensor, to)) {
    refuse(declared, tensor, fmt::format(" with {}, which {} cannot hold", *misfit, name_of(to)));
  }
  notes.push_back(fmt::format("input `{}` was converted from {} to {}", declared.name,
                              name_of(from), name_of(to)));
  return convert_elements(tensor, to);
}

Feeds bind_inputs(const Graph& graph, const GivenInputs& given, std::vector<std::string>& notes) {
  std::vector<std::string> names;
  names.reserve(given.arguments.size());
  for (const Argument& argument : given.arguments) {
    names.push_back(argument.by_name ? argument.name : "");
  }
  const std::vector<const ValueInfo*> matches = match_inputs(graph, names);
  const auto given_count = std::ssize(given.arguments) + std::ssize(given.containers);
  for (size_t i = 0; i < matches.size(); ++i) {
    if (matches[i] != nullptr) continue;
    if (names[i].empty()) fail("expected {}, found {}", expected_inputs(graph), given_count);
    fail("expected {}, found one named `{}`", expected_inputs(graph), names[i]);
  }

  Feeds feeds = given.containers;
  for (size_t i = 0; i < matches.size(); ++i) {
    const ValueInfo& declared = *matches[i];
    const Tensor& tensor = given.arguments[i].tensor;
    if (declared.kind != Value::Kind::tensor) refuse(declared, tensor, ", a single tensor");
    if (!feeds.emplace(declared.name, conform(declared, tensor, notes)).second) {
      fail("input `{}` is given twice", declared.name);
    }
  }

  std::vector<std::string> missing;
  for (const ValueInfo& input : graph.inputs) {
    if (input.optional) feeds.emplace(input.name, Value());
    if (!feeds.contains(input.name)) missing.push_back(input.name);
  }
  if (!missing.empty()) {
    fail("expected {}, found {}: nothing is given for {}", expected_inputs(graph), given_count,
         quoted_list(missing));
  }
  return feeds;
}

}  // namespace onnxwhy
