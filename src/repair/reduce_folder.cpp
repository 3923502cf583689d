#include "repair/reduce_folder.h"

#include <array>
#include <filesystem>
#include <list>

#include "support/error.h"
#include "tensor/files/npz.h"

namespace onnxwhy {
namespace {

constexpr std::array kFileNames{"model.onnx", "inputs.npz", "expected.npz", "repro.py",
                                "report.md"};

}  // namespace

void require_room_for_reduction(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (folder.empty()) fail("-o needs the name of a folder");
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    fail("{}: is no folder", folder);
  for (const char* name : kFileNames) {
    const fs::path path = fs::path(folder) / name;
    if (fs::exists(fs::symlink_status(path, ignored)))
      fail("{}: is there already, and is not overwritten; give -o another folder", path.string());
  }
}

void write_reduction(const std::string& folder, const Reduction& reduction,
                     const Circumstances& circumstances) {
  NamedTensors inputs;
  for (const ValueInfo& input : reduction.specimen.model.graph.inputs) {
    const NamedTensors parts = flatten(input.name, reduction.specimen.feeds.at(input.name));
    inputs.insert(inputs.end(), parts.begin(), parts.end());
  }
  NamedTensors expected;
  for (const NamedEstimate& output : reduction.specimen.expected.outputs)
    expected.push_back({output.name, output.estimate.exact});

  const ScratchFolder drafts;
  save_model(reduction.specimen.model, drafts.path() + "/model.onnx");
  save_npz(drafts.path() + "/inputs.npz", inputs);
  save_npz(drafts.path() + "/expected.npz", expected);
  write_file(drafts.path() + "/repro.py", repro_script(reduction, circumstances));
  write_file(drafts.path() + "/report.md", upstream_report(reduction, circumstances));
  // Past 2 GB the weights would need a file of their own; a later pass will bring them below that.
  if (std::filesystem::exists(drafts.path() + "/model.onnx.data")) return;

  std::error_code error;
  const bool made = std::filesystem::create_directories(folder, error);
  if (error) fail("{}: cannot be made: {}", folder, error.message());
  // It removes the folder only if that is still empty, as after a full disk.
  const std::shared_ptr<void> remover(nullptr, [&](void*) {
    if (made) std::filesystem::remove(folder, error);
  });
  std::list<AtomicFile> files;
  for (const char* name : kFileNames)
    files.emplace_back(folder + "/" + name).write(map_file(drafts.path() + "/" + name).data);
  for (AtomicFile& file : files) file.commit();
}

}  // namespace onnxwhy
