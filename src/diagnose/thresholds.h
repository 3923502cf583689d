#pragma once

#include <cstdint>

// Every figure that a verdict depends on. docs/method.md has the measurements.
namespace onnxwhy {

/// Limits on an error, in units of the noise (see fit.h): for any one element, and for the root
/// mean square of a large tensor, which catches a small error in every element.
inline constexpr double kElementLimit = 8;
inline constexpr double kMeanSquareLimit = 2;

/// Outputs that use this share of the limits get the checks node by node. Those are sharper, since
/// nothing accumulates in them, and so they have the last word.
inline constexpr double kSuspicious = 0.25;

/// Outputs this far beyond the limits are a fault even where no node can be blamed. Below it, a
/// noise estimate from a few runs may simply be low.
inline constexpr double kBeyondDoubt = 8;

/// A float32 sum of n random terms is off by about 0.3 sqrt(n) roundings. Libraries sum in blocks,
/// so the growth ends; a sum that is worse than that is reported as `accumulation`.
inline constexpr double kSumGrowth = 0.3;
inline constexpr int64_t kLongestPlainSum = 1024;

/// Attention masks add -10000 or less. Such elements must not set the scale for the others.
inline constexpr double kMaskMagnitude = 9000;

/// A difference that one would notice fails the check that people write by hand,
/// allclose(rtol=1e-3, atol=1e-4), with atol in units of the output's size where that is above 1.
inline constexpr double kNoticeableRelative = 1e-3;
inline constexpr double kNoticeableAbsolute = 1e-4;
/// An output too small for that test is noticed once it has fewer than two right digits.
inline constexpr double kNoticeableShare = 1e-2;
inline constexpr double kNegligible = 1e-6;

}  // namespace onnxwhy
