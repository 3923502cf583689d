#pragma once

#include <cstdint>
#include <string>

namespace onnxwhy {

/// Counts the letters of a string tensor as it is made, since its number of elements bounds
/// nothing. Threads may share one.
class TextBudget {
 public:
  /// Gives `text` back. Throws LimitExceeded once the total passes `limits().tensor_bytes`.
  const std::string& counted(const std::string& text);

 private:
  int64_t bytes_ = 0;
};

}  // namespace onnxwhy
