#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace onnxwhy {

using SizeLookup = std::function<std::optional<int64_t>(const std::string&)>;

/// The value of an axis name such as "past + 1" or "2*(s0//3)". Nothing if it is not arithmetic on
/// numbers and on names that `size_of_axis` knows.
std::optional<int64_t> evaluate_size(std::string_view formula, const SizeLookup& size_of_axis);

}  // namespace onnxwhy
