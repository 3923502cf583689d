#pragma once

#include <vector>

#include "support/parallel.h"
#include "tensor/blocks.h"

namespace onnxwhy {

/// `measure(begin, end)` for each chunk of whole blocks in [0, size), on all threads. The chunks do
/// not depend on the number of threads, and so neither does a sum of the results.
template <class Measure>
auto measure_chunks(int64_t size, const Measure& measure) {
  constexpr int64_t kChunkSize = 32 * kBlockSize;
  std::vector<decltype(measure(0, 0))> results((size + kChunkSize - 1) / kChunkSize);
  parallel_for(std::ssize(results), 4 * kChunkSize, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i)
      results[i] = measure(i * kChunkSize, std::min((i + 1) * kChunkSize, size));
  });
  return results;
}

}  // namespace onnxwhy
