#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tensor/dtype.h"

namespace onnxwhy {

/// Element loops between stored bytes, which may be unaligned, and float64 or int64.
void decode_elements(DType stored, const std::byte* bytes, std::span<double> into);
void decode_elements(DType stored, const std::byte* bytes, std::span<int64_t> into);
void encode_elements(DType stored, std::span<const double> values, std::byte* bytes);
void encode_elements(DType stored, std::span<const int64_t> values, std::byte* bytes);

}  // namespace onnxwhy
