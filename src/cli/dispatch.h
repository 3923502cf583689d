#pragma once

#include <string>
#include <vector>

namespace onnxwhy {

inline constexpr int kExitBadUsage = 2;
inline constexpr int kExitInconclusive = 3;

/// Parses the command line and runs its command. Throws an Error for bad usage.
int dispatch(int argc, char** argv);

struct ArgumentSyntax {
  std::vector<std::string> flags;  ///< "-o", "--output"; none for a positional argument
  std::string placeholder;         ///< empty if it takes no value
  std::string help;
};

struct CommandSyntax {
  std::string name;
  std::string summary;
  std::vector<ArgumentSyntax> arguments;
};

/// The commands and arguments that --help lists.
std::vector<CommandSyntax> command_syntax();

}  // namespace onnxwhy
