#include "witness/caller_error.h"

#include <cstdio>

#include "support/error.h"
#include "witness/connect.h"

namespace onnxwhy {

std::optional<std::pair<int, int>> caller_named_in(std::span<char* const> arguments) {
  for (const char* argument : arguments) {
    int input = -1;
    int output = -1;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a wrong one is not open
    if (std::sscanf(argument, "--caller=%9d,%9d", &input, &output) == 2) return {{input, output}};
  }
  return std::nullopt;
}

bool deliver_error(std::span<char* const> arguments, std::string_view message) {
  const auto caller = caller_named_in(arguments);
  if (!caller) return false;
  try {
    Witnesses({.caller = caller}).deliver({{"error", std::string(message)}});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace onnxwhy
