#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace onnxwhy {

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, in one file.
/// `names` is "--flag", "-o,--output", or a bare word for a required positional argument.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(&app) {}

  void option(const std::string& names, std::string& value, const std::string& placeholder,
              const std::string& help, bool required = false);
  /// One that may be repeated.
  void option(const std::string& names, std::vector<std::string>& values,
              const std::string& placeholder, const std::string& help);
  void option(const std::string& names, int64_t& value, const std::string& help);
  void option(const std::string& names, double& value, const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  /// The heading in --help for the options that follow. An empty one hides them.
  void group(std::string heading) { group_ = std::move(heading); }

 private:
  CLI::App* app_;
  std::string group_ = "Options";
};

/// Runs once the arguments are parsed, and returns the exit code.
using Action = std::function<int()>;

struct Command {
  std::string name;
  std::string summary;  ///< empty for a command that --help does not list
  std::string examples;
  Action (*declare)(Arguments&);
};

}  // namespace onnxwhy
