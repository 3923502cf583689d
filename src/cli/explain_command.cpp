#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "report/explain.h"
#include "support/error.h"
#include "support/text.h"

namespace onnxwhy {
namespace {

constexpr std::string_view kList = "list";

int explain(const std::string& name) {
  if (name == kList) {
    fmt::print("{}\nRun `onnxwhy explain CAUSE` for one of them.\n", cause_list());
    return 0;
  }
  const auto cause = cause_named(name);
  if (!cause) {
    std::vector<std::string> names;
    for (const Cause known : all_causes()) names.emplace_back(name_of(known));
    fail("there is no cause `{}`; the causes are {}", printable(name), join(names, ", "));
  }
  fmt::print("{}", explanation_of(*cause));
  return 0;
}

Action declare(Arguments& arguments) {
  const auto name = std::make_shared<std::string>(kList);
  arguments.option("cause", *name, "CAUSE", "A cause from a report; leave it out to list them all");
  return [name] { return explain(*name); };
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Say what a cause means, how it is confirmed and what fixes it",
          .examples = "  onnxwhy explain baked-branch\n  onnxwhy explain",
          .declare = declare};
}

}  // namespace onnxwhy
