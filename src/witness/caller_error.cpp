#include "witness/caller_error.h"

#include <cstdio>

#include "support/error.h"
#include "witness/connect.h"

namespace onnxwhy {

bool deliver_error(std::span<char* const> arguments, std::string_view message) {
  for (const char* argument : arguments) {
    int input = -1;
    int output = -1;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a wrong one is not open
    if (std::sscanf(argument, "--caller=%9d,%9d", &input, &output) != 2) continue;
    try {
      Witnesses({.caller = {{input, output}}}).deliver({{"error", std::string(message)}});
      return true;
    } catch (const Error&) {
      return false;
    }
  }
  return false;
}

}  // namespace onnxwhy
