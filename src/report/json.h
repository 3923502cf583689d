#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "report/report.h"

// For this layer's own sources: the layers above do not link the JSON library through it.
namespace onnxwhy {

using ReportJson = nlohmann::ordered_json;

/// The document of python/onnxwhy/report.schema.json.
ReportJson json_of(const Report& report);

/// A number, or "Infinity", "-Infinity" or "NaN", which both Python and JavaScript convert.
ReportJson json_number(double value);

/// ASCII only, so that it is valid and harmless wherever it is printed. `indent` -1 is compact.
std::string json_text(const ReportJson& json, int indent);

}  // namespace onnxwhy
