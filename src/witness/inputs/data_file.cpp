#include "witness/inputs/data_file.h"

#include "graph/onnx_file.h"
#include "support/error.h"
#include "tensor/files/npy.h"
#include "tensor/files/npz.h"
#include "tensor/files/zip_archive.h"

namespace onnxwhy {

SavedTensors parse_data_file(const Bytes& bytes, std::string_view extension) {
  if (bytes.data.empty()) fail("the file is empty");
  if (is_npy(bytes)) return {{parse_npy(bytes)}};
  if (is_zip(bytes)) return parse_npz(bytes);
  if (extension == ".pb") return {{{.tensor = decode_tensor(bytes).tensor}}};
  fail("expected .npy, .npz or TensorProto data, found something else");
}

SavedTensors read_data_file(const std::string& path) {
  const Bytes bytes = map_file(path);
  try {
    return parse_data_file(bytes, path.ends_with(".pb") ? ".pb" : "");
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace onnxwhy
