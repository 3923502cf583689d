#pragma once

#include <string>

#include "report/report.h"

namespace onnxwhy {

std::string render_terminal(const Report& report, bool color);
std::string render_json(const Report& report);
/// With `more` members, each given as JSON text.
std::string render_json(const Report& report, const std::map<std::string, std::string>& more);
/// Any JSON text, laid out and escaped as a report is.
std::string pretty_json(const std::string& text);
/// One page that needs no network.
std::string render_html(const Report& report);
std::string render_junit(const Report& report);
/// Per-node data for Model Explorer.
std::string render_node_data(const Report& report);

}  // namespace onnxwhy
