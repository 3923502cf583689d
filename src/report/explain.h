#pragma once

#include <string>

#include "report/cause.h"

namespace onnxwhy {

/// The cause's section of docs/causes.md.
std::string explanation_of(Cause cause);

/// Every cause by stage, each with the first line of its section.
std::string cause_list();

}  // namespace onnxwhy
