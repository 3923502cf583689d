#pragma once

namespace onnxwhy {

inline constexpr int kExitBadUsage = 2;
inline constexpr int kExitInconclusive = 3;

/// Parses the command line and runs its command. Throws an Error for bad usage.
int dispatch(int argc, char** argv);

}  // namespace onnxwhy
