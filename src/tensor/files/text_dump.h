#pragma once

#include "tensor/files/saved_tensor.h"

namespace onnxwhy {

/// Numbers in UTF-8 text, one a line or in rows, as one tensor of unsaid type and shape.
/// A header and a column of row numbers are skipped with a note. A line that is neither that nor
/// numbers is an error, so no value is lost in silence.
SavedTensors parse_text_dump(const Bytes& bytes);

}  // namespace onnxwhy
