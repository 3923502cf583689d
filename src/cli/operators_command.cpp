#include <fmt/format.h>

#include "cli/command.h"
#include "reference/catalog.h"

namespace onnxwhy {
namespace {

int print_catalog() {
  fmt::print("{}", operator_catalog());
  return 0;
}

Action declare(Arguments& /*arguments*/) { return print_catalog; }

}  // namespace

Command operators_command() { return {.name = "operators", .declare = declare}; }

}  // namespace onnxwhy
