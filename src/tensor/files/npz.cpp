#include "tensor/files/npz.h"

#include <unordered_map>
#include <unordered_set>

#include "support/error.h"
#include "tensor/files/layout.h"
#include "tensor/files/npy.h"
#include "tensor/files/zip_archive.h"

namespace onnxwhy {
namespace {

constexpr std::string_view kSuffix = ".npy";

std::string positional_name(size_t position) { return fmt::format("arr_{}", position); }

/// Moves arr_0, arr_1... to the front, in that order and without their names.
std::vector<SavedTensor> positional_first(std::vector<SavedTensor> tensors) {
  std::unordered_map<std::string, size_t> places;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!places.emplace(tensors[i].name, i).second) fail("`{}` occurs twice", tensors[i].name);
  }
  std::vector<SavedTensor> ordered;
  while (auto place = places.extract(positional_name(ordered.size()))) {
    ordered.push_back(tensors[place.mapped()]);
    ordered.back().name.clear();
  }
  for (SavedTensor& saved : tensors) {
    if (places.contains(saved.name)) ordered.push_back(std::move(saved));
  }
  return ordered;
}

}  // namespace

SavedTensors parse_npz(const Bytes& bytes) {
  const ZipReader archive(bytes);
  std::vector<SavedTensor> tensors;
  for (const std::string& entry : archive.names()) {
    if (!entry.ends_with(kSuffix)) fail("expected .npy arrays in the archive, found `{}`", entry);
    const std::string name = entry.substr(0, entry.size() - kSuffix.size());
    try {
      tensors.push_back(parse_npy(archive.read(entry)));
    } catch (const LimitExceeded&) {
      throw;
    } catch (const Error& error) {
      fail("array `{}`: {}", name, error.what());
    }
    tensors.back().name = name;
  }
  return {positional_first(std::move(tensors))};
}

void save_npz(const std::string& path, const NamedTensors& tensors) {
  std::vector<ZipEntry> entries;
  std::unordered_set<std::string> written;
  size_t unnamed = 0;
  for (const auto& [given_name, tensor] : tensors) {
    const std::string name = given_name.empty() ? positional_name(unnamed++) : given_name;
    if (!written.insert(name).second) continue;
    EncodedNpy encoded = encode_npy(tensor);
    entries.push_back(
        {name + std::string(kSuffix), {own_bytes(std::move(encoded.header)), encoded.data}});
  }
  save_zip(path, entries);
}

}  // namespace onnxwhy
