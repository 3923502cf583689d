#pragma once

#include <map>
#include <string>

#include "witness/protocol/worker.h"

namespace onnxwhy {

/// "inode:size:nanoseconds", which tells a file from a namesake on another machine or an earlier
/// version of itself. Empty if there is no such file.
std::string file_identity(const std::string& path);

/// Carries models to a worker that may not see our files, and what it writes back.
class RemoteFiles {
 public:
  explicit RemoteFiles(Worker& worker) : worker_(worker) {}

  /// The worker's path for a model: `path` if it sees that very file, or else that of a copy, which
  /// has its external data beside it. An unchanged file is sent once.
  std::string provide(const std::string& path);
  /// Copies the worker's file to `local`, if it has one.
  void fetch(const std::string& remote, const std::string& local);

 private:
  struct Copy {
    std::string identity;
    std::string path;
  };

  std::string send(const std::string& folder, const std::string& name);

  Worker& worker_;
  int generation_ = 0;
  std::map<std::string, size_t> folders_;
  std::map<std::string, Copy> sent_;
};

}  // namespace onnxwhy
