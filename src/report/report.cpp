#include "report/report.h"

namespace onnxwhy {

int exit_code(const Report& report) {
  if (report.verdict == Verdict::inconclusive) return 3;
  if (report.verdict == Verdict::rounding) return report.beyond_tolerance ? 1 : 0;
  return report.verdict == Verdict::mismatch ? 1 : 0;
}

}  // namespace onnxwhy
