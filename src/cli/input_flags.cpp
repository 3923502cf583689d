#include "cli/input_flags.h"

#include <filesystem>

#include "support/error.h"

namespace onnxwhy {

void declare_input_flags(Arguments& arguments, InputOptions& options) {
  arguments.group("Inputs");
  arguments.option("--inputs", options.files, "[NAME=]FILE|FOLDER",
                   "Saved inputs: .npz, .npy, .safetensors, .pt, .pb, .json, .bin or text. "
                   "Without it, seeded inputs are generated");
  arguments.option("--shape", options.shapes, "NAME=SIZES",
                   "The shape of a generated input or a flat dump (x=1,3,224,224), or the size of "
                   "a dynamic axis (batch=4)");
  arguments.option("--range", options.ranges, "NAME=LOW,HIGH",
                   "The range of a generated input, both ends included");
  arguments.option("--seed", options.seed, "The seed of generated inputs");
  arguments.group("Options");
}

void refuse_to_overwrite(const std::string& output, const std::string& model,
                         const GivenInputs& inputs) {
  std::vector<std::string> read = inputs.files;
  // The last two are where exporters put external weights.
  read.insert(read.end(), {model, model + ".data", model + "_data"});
  for (const std::string& path : read) {
    std::error_code ignored;
    if (std::filesystem::equivalent(path, output, ignored)) {
      fail("{} is an input of this command; write to another file", output);
    }
  }
}

}  // namespace onnxwhy
