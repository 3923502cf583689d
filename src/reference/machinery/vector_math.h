#pragma once

#include <span>

/// Functions over spans of doubles, on the widest vectors that the processor has. Each runs on the
/// calling thread, is within 4 ulp, and treats NaN, infinities and subnormals as <cmath> does.
/// `y` has the size of `x`, and may be the same memory.
namespace onnxwhy::vector_math {

void exp(std::span<const double> x, std::span<double> y);
/// exp(x) - 1
void expm1(std::span<const double> x, std::span<double> y);
void log(std::span<const double> x, std::span<double> y);
void tanh(std::span<const double> x, std::span<double> y);
void erf(std::span<const double> x, std::span<double> y);
void sigmoid(std::span<const double> x, std::span<double> y);
/// log(1 + exp(x))
void softplus(std::span<const double> x, std::span<double> y);

/// The normal distribution function, so that Gelu is `x * normal_cdf(x)`. It does not cancel in
/// the lower tail, where its error is that of `x` moving by one rounding.
void normal_cdf(std::span<const double> x, std::span<double> y);

double sum(std::span<const double> x);

}  // namespace onnxwhy::vector_math
