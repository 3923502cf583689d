#pragma once

#include <cstdint>
#include <functional>

namespace onnxwhy {

/// Calls `body(begin, end)` on ranges that cover [0, count), on several threads if that pays.
/// `cost` is the rough number of arithmetic operations in one item. Exceptions reach the caller.
void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body);

int thread_count();
void set_thread_count(int count);

}  // namespace onnxwhy
