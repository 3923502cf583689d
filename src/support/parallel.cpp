#include "support/parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <memory>

namespace onnxwhy {
namespace {

/// Waking a thread takes some microseconds, which is about this many operations.
constexpr int64_t kWorkPerTask = 32'768;
/// A few tasks a thread even out their speeds and keep each one's scratch memory worth having.
constexpr int64_t kTasksPerThread = 4;

}  // namespace

void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body) {
  if (count <= 0) return;
  const int64_t grain = std::max<int64_t>(1, kWorkPerTask / std::max<int64_t>(1, cost));
  if (count < 2 * grain || thread_count() == 1) return body(0, count);
  const int64_t tasks = std::min(count / grain, kTasksPerThread * thread_count());
  const auto start = [&](int64_t task) {
    return (task * (count / tasks)) + std::min(task, count % tasks);
  };
  tbb::parallel_for(int64_t{0}, tasks, [&](int64_t task) { body(start(task), start(task + 1)); });
}

int thread_count() {
  return static_cast<int>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

void set_thread_count(int count) {
  static std::unique_ptr<tbb::global_control> control;
  control.reset();
  if (count > 0) {
    control =
        std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
  }
}

}  // namespace onnxwhy
