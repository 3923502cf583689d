#pragma once

#include "tensor/files/saved_tensor.h"

namespace onnxwhy {

/// Whether it starts as `torch.save` wrote files before they became zip archives.
bool is_legacy_torch_file(const Bytes& bytes);

/// Whether it is a zip archive of PyTorch's. Throws if it is a damaged archive.
bool is_torch_archive(const Bytes& bytes);

/// What `torch.save` wrote, in either form: tensors and numbers, in dicts, lists and tuples.
/// A name is the path to a tensor, such as "past.0.1", from the outermost dict on. The pickle is
/// only described and never run, and any other object is refused by name.
SavedTensors parse_torch_file(const Bytes& bytes);

}  // namespace onnxwhy
