#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "tensor/tensor.h"

namespace onnxwhy {

using JsonValue = nlohmann::ordered_json;

/// JSON of bounded depth, with the NaN and Infinity that Python writes. Throws an Error.
JsonValue parse_json_document(std::string_view text);

/// The value of a number, a boolean, NaN or Infinity; nothing for anything else.
std::optional<double> json_number(const JsonValue& value);

/// The member of an object; null if there is none, or no object.
const JsonValue* json_member(const JsonValue& object, const char* key);

/// Throws unless it is a list of sizes. `what` names it.
Shape json_sizes(const JsonValue* list, std::string_view what);

}  // namespace onnxwhy
