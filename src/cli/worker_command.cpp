#include "cli/command.h"
#include "witness/connect.h"

namespace onnxwhy {

Command worker_command() {
  return {.name = "worker", .declare = [](Arguments&) -> Action { return serve_onnxruntime; }};
}

}  // namespace onnxwhy
