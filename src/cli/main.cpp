#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <thread>

#include "cli/dispatch.h"
#include "support/error.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/text.h"
#include "witness/caller_error.h"
#include "witness/connect.h"

namespace onnxwhy {
namespace {

/// Tensors are freed and made again all the time. Returning their pages to the system would make
/// page faults cost more than the arithmetic.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_ARENA_MAX, 1);
}

std::array<int, 2> signal_pipe{};

/// A handler may not remove files, so it only wakes a thread that does.
void clean_up_on_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (pipe2(signal_pipe.data(), O_CLOEXEC) != 0) return;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, [](int received) {
      std::ignore = write(signal_pipe[1], &received, sizeof(received));
    });
  }
  std::thread([] {
    int received = 0;
    while (read(signal_pipe[0], &received, sizeof(received)) <= 0) {
    }
    kill_workers();
    remove_temporary_files();
    clear_progress();
    std::signal(received, SIG_DFL);
    std::raise(received);
  }).detach();
}

}  // namespace
}  // namespace onnxwhy

int main(int argc, char** argv) {
  using namespace onnxwhy;
  const auto complain = [&](std::string_view message, int code) {
    clear_progress();
    if (!deliver_error({argv, argv + argc}, message)) {
      fmt::print(stderr, "error: {}\n", printable(message));
    }
    return code;
  };
  try {
    keep_freed_memory();
    clean_up_on_signals();
    const int code = dispatch(argc, argv);
    return std::fflush(stdout) == 0 ? code : complain("stdout cannot be written", kExitBadUsage);
  } catch (const Error& error) {
    return complain(error.what(), kExitBadUsage);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", kExitInconclusive);
  } catch (const std::exception& error) {
    return complain(std::string("internal error, please report it: ") + error.what(),
                    kExitInconclusive);
  }
}
