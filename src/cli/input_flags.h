#pragma once

#include <string>

#include "cli/command.h"
#include "witness/inputs.h"

namespace onnxwhy {

/// --inputs, --shape, --range and --seed.
void declare_input_flags(Arguments& arguments, InputOptions& options);

/// Throws if writing `output` would replace the model or a file of the inputs.
void refuse_to_overwrite(const std::string& output, const std::string& model,
                         const GivenInputs& inputs);

}  // namespace onnxwhy
