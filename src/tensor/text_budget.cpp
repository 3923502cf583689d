#include "tensor/text_budget.h"

#include <atomic>

#include "support/error.h"
#include "support/limits.h"

namespace onnxwhy {

const std::string& TextBudget::counted(const std::string& text) {
  if ((std::atomic_ref(bytes_) += std::ssize(text)) > limits().tensor_bytes) {
    fail<LimitExceeded>(
        "the strings of a tensor pass the limit of {} bytes; --max-tensor-bytes raises it",
        limits().tensor_bytes);
  }
  return text;  // NOLINT(bugprone-return-const-ref-from-parameter): callers copy it at once
}

}  // namespace onnxwhy
