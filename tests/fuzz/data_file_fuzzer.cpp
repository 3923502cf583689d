// Every form of tensor file. An input's first byte chooses the extension of the file's name.

#include <array>

#include "fuzzing.h"
#include "support/error.h"
#include "tensor/files/safetensors.h"
#include "tensor/files/zip_archive.h"
#include "witness/inputs/data_file.h"
#include "witness/inputs/fit.h"
#include "witness/protocol/frame.h"

namespace onnxwhy {
namespace {

constexpr std::array kExtensions{"", ".bin", ".json", ".pb", ".safetensors"};

std::string mutate_archive(const Bytes& file, Dice& dice) {
  static ScratchFolder folder;
  const ZipReader archive(file);
  std::vector<ZipEntry> entries;
  for (const std::string& name : archive.names()) entries.push_back({name, {archive.read(name)}});
  if (entries.empty()) fail("nothing to change");
  // The pickle comes first in PyTorch's archives.
  ZipEntry& entry = entries[dice.one_in(2) ? 0 : dice.below(entries.size())];
  if (dice.one_in(16)) {
    entry.name = mutate_bytes(entry.name);
  } else {
    entry.pieces = {bytes_of(mutate_bytes(entry.pieces[0].text()))};
  }
  const std::string path = folder.path() + "/changed.zip";
  save_zip(path, entries);
  return std::string(map_file(path).text());
}

std::string mutate_safetensors(std::string_view file, Dice& dice) {
  uint64_t size = 0;
  file.copy(reinterpret_cast<char*>(&size), sizeof size);
  if (size > file.size() - sizeof size) fail("no whole header");
  const std::string header = mutate_json(file.substr(sizeof size, size), dice);
  const std::string_view data = file.substr(sizeof size + size);
  size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(header).append(data);
}

std::string mutate(std::string_view input, Dice& dice) {
  const Bytes file = bytes_of(std::string(input.substr(1)));
  if (is_zip(file)) return input[0] + mutate_archive(file, dice);
  if (is_safetensors(file)) return input[0] + mutate_safetensors(file.text(), dice);
  return input[0] + mutate_json(file.text(), dice);
}

void parse(const uint8_t* data, size_t size) {
  const char* extension = kExtensions.at(data[0] % kExtensions.size());
  for (const SavedTensor& saved : parse_data_file(copy_of(data + 1, size - 1), extension).tensors) {
    read_through(saved.tensor);
    if (!needs_fitting(saved)) continue;
    for (const DType type : {DType::f16, DType::i32}) {
      const ValueInfo input{.name = "x", .type = type, .shape = {{{.symbol = "n"}, {.size = 2}}}};
      refusing_errors([&] { read_through(fit_saved(saved, input)); });
    }
  }
}

}  // namespace
}  // namespace onnxwhy

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return onnxwhy::mutate_in_place(data, size, room, seed, onnxwhy::mutate);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) onnxwhy::refusing_errors([&] { onnxwhy::parse(data, size); });
  return 0;
}
