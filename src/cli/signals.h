#pragma once

#include <span>

namespace onnxwhy {

/// From now on Ctrl-C, SIGTERM, a hangup or the death of the calling Python process ends the
/// workers, removes the temporary files, and then ends this process.
void clean_up_on_signals(std::span<char* const> arguments);

}  // namespace onnxwhy
