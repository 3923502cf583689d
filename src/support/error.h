#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace onnxwhy {

/// Bad usage, a bad file or a bad value. The message is shown to the user as it is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Valid ONNX that the reference cannot compute. A check goes on and lists it as unchecked.
class Unsupported : public Error {
 public:
  using Error::Error;
};

/// A size or count beyond `limits()`. The message names the flag that raises the limit.
class LimitExceeded : public Error {
 public:
  using Error::Error;
};

template <class Kind = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) {
  throw Kind(fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace onnxwhy
