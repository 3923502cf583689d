#pragma once

#include <span>
#include <string_view>

namespace onnxwhy {

/// Hands `message` to the process that a `--caller=R,W` among `arguments` names, even if the rest
/// of them cannot be parsed. False if there is no such process.
bool deliver_error(std::span<char* const> arguments, std::string_view message);

}  // namespace onnxwhy
