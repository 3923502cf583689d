#include "graph/external_data.h"

#include <algorithm>
#include <filesystem>

#include "support/error.h"
#include "support/limits.h"

namespace onnxwhy {
namespace {

namespace fs = std::filesystem;

bool lies_in(const fs::path& real, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    std::error_code error;
    const fs::path root = fs::canonical(folder, error);
    return !error && std::ranges::mismatch(root, real).in1 == root.end();
  });
}

}  // namespace

Bytes map_external_data(const std::vector<std::string>& folders, const std::string& location) {
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") {
    fail("expected its external data inside the model's folder, found `{}`", location);
  }
  // Not normalized: after a link, `..` leads elsewhere, and that is where a runtime would read.
  const fs::path path = fs::path(folders.front()) / location;
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) fail("its external data file {} is missing", path.string());
  if (!lies_in(real, folders) && !lies_in(real, limits().data_folders)) {
    fail(
        "expected its external data inside the model's folder, found `{}`, a link to {}; "
        "--allow-data-in names a folder that links may lead to",
        location, real.string());
  }
  Bytes bytes = map_file(path.string());
  if (bytes.text().starts_with("version https://git-lfs")) {
    fail("its external data file {} is a Git LFS pointer; `git lfs pull` fetches the data",
         path.string());
  }
  return bytes;
}

std::vector<std::string> folders_of_model(const std::string& path) {
  const size_t slash = path.rfind('/');
  std::error_code ignored;
  return {slash == std::string::npos ? "." : path.substr(0, slash + 1),
          fs::canonical(path, ignored).parent_path().string()};
}

}  // namespace onnxwhy
