#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace onnxwhy {

struct Excerpt {
  int first_line = 0;
  std::vector<std::string> lines;
};

/// The lines around a place. Where its file is gone or has changed, only the line that it holds.
Excerpt excerpt_of(const Place& place);

}  // namespace onnxwhy
