#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "tensor/tensor.h"

namespace onnxwhy {

/// Small enough that the blocks of a few tensors stay in the first-level cache.
inline constexpr int64_t kBlockSize = 512;

/// Reads a numeric tensor as doubles, a block at a time, without widening all of it.
class BlockReader {
 public:
  explicit BlockReader(const Tensor& tensor) : tensor_(&tensor) {}

  /// Up to `kBlockSize` elements from `begin`. Valid until the next call.
  std::span<const double> at(int64_t begin) {
    const int64_t count = std::min(kBlockSize, tensor_->size() - begin);
    const std::byte* bytes = tensor_->bytes().data.data();
    if (tensor_->stored() == DType::f64 &&
        reinterpret_cast<uintptr_t>(bytes) % sizeof(double) == 0) {
      return {reinterpret_cast<const double*>(bytes) + begin, static_cast<size_t>(count)};
    }
    const std::span<double> block(scratch_.data(), count);
    tensor_->read_reals(begin, block);
    return block;
  }

 private:
  const Tensor* tensor_;
  std::array<double, kBlockSize> scratch_;
};

}  // namespace onnxwhy
