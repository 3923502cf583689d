#pragma once

#include <string>

#include "tensor/files/saved_tensor.h"

namespace onnxwhy {

SavedTensors as_saved(const NamedTensors& tensors);

/// The tensors in a file of any form that we read. The content tells the form where it can, and
/// else `extension` (".npy", in lower case) does. Of a recording, they are its inputs.
SavedTensors parse_data_file(const Bytes& bytes, std::string_view extension);

/// The same from a path. Errors and notes name the file.
SavedTensors read_data_file(const std::string& path);

}  // namespace onnxwhy
