#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace onnxwhy {

/// The descriptors to read from and write to, if a Python process started us with --caller.
std::optional<std::pair<int, int>> caller_named_in(std::span<char* const> arguments);

/// Hands `message` to the process that a `--caller=R,W` among `arguments` names, even if the rest
/// of them cannot be parsed. False if there is no such process.
bool deliver_error(std::span<char* const> arguments, std::string_view message);

}  // namespace onnxwhy
