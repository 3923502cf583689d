#include "support/limits.h"

namespace onnxwhy {

Limits& limits() {
  static Limits current;
  return current;
}

}  // namespace onnxwhy
