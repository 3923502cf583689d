#pragma once

#include <string>

#include "report/report.h"

namespace onnxwhy {

std::string render_terminal(const Report& report, bool color);
std::string render_json(const Report& report);
/// One page that needs no network.
std::string render_html(const Report& report);
std::string render_junit(const Report& report);
/// Per-node data for Model Explorer.
std::string render_node_data(const Report& report);

}  // namespace onnxwhy
