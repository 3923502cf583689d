#pragma once

#include <optional>
#include <string>

#include "cli/check_session.h"

namespace onnxwhy {

struct DatasetFlags {
  std::string folder;
  int64_t worst = 3;
  bool from_caller = false;  ///< the caller hands over the samples, or their totals
  bool screen_only = false;  ///< deliver the totals, for another engine to add up
};

void declare_dataset_flags(Arguments& arguments, DatasetFlags& flags);

/// `onnxwhy check` on many samples. Returns its exit code, or nothing if the flags name only one.
std::optional<int> check_dataset(CheckFlags flags, DatasetFlags dataset);

}  // namespace onnxwhy
