#include "reference/nn/matmul.h"

#include <cmath>

#include "reference/machinery/broadcast.h"
#include "reference/nn/checks.h"
#include "reference/nn/gemm.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// Every integer up to this is a double.
constexpr double kExactInDouble = 0x1p53;

/// An operand as a stack of matrices.
struct Stack {
  Shape batch;
  int64_t rows;
  int64_t columns;
  bool transposed;

  int64_t stride() const { return transposed ? rows : columns; }
  int64_t at(int64_t row, int64_t column) const {
    return transposed ? column * rows + row : row * columns + column;
  }
  /// Where the matrix for an index into the broadcast batch `whole` starts.
  int64_t offset(const Shape& whole, int64_t index) const {
    int64_t result = 0;
    int64_t step = rows * columns;
    for (size_t back = 1; back <= batch.size(); ++back) {
      const int64_t size = batch[batch.size() - back];
      result += index % size * step;
      index /= whole[whole.size() - back];
      step *= size;
    }
    return result;
  }
};

Stack stack_of(const Tensor& tensor, bool transposed, bool left) {
  if (tensor.rank() == 0) fail("a scalar cannot be multiplied as a matrix");
  if (tensor.rank() == 1) return {{}, left ? 1 : tensor.size(), left ? tensor.size() : 1, false};
  return {Shape(tensor.shape().begin(), tensor.shape().end() - 2), tensor.dim(transposed ? -1 : -2),
          tensor.dim(transposed ? -2 : -1), transposed};
}

struct Plan {
  Stack a;
  Stack b;
  Shape batch;
  Shape result;
};

Plan plan_of(const Tensor& a, const Tensor& b, const MatmulOptions& options) {
  Plan plan{stack_of(a, options.transpose_a, true), stack_of(b, options.transpose_b, false)};
  if (plan.a.columns != plan.b.rows) {
    fail("cannot multiply {} by {}: {} columns meet {} rows", describe(a), describe(b),
         plan.a.columns, plan.b.rows);
  }
  plan.batch = broadcast_shape(plan.a.batch, plan.b.batch);
  plan.result = plan.batch;
  if (a.rank() > 1) plan.result.push_back(plan.a.rows);
  if (b.rank() > 1) plan.result.push_back(plan.b.columns);

  // One tall product reads the weights once.
  if (count_of(plan.result) > 0 && count_of(plan.b.batch) == 1 && !plan.a.transposed) {
    plan.a.rows *= count_of(plan.a.batch);
    plan.a.batch = plan.b.batch = plan.batch = {};
  }
  return plan;
}

void multiply_reals(const Tensor& a, const Tensor& b, const Plan& plan, double alpha,
                    bool accumulate, const Buffer<double>& c) {
  if (c.empty()) return;
  multiply_all(count_of(plan.batch), [&](int64_t index) {
    return Product{
        .rows = plan.a.rows,
        .columns = plan.b.columns,
        .depth = plan.a.columns,
        .a = matrix_in(a, plan.a.offset(plan.batch, index), plan.a.stride(), plan.a.transposed),
        .b = matrix_in(b, plan.b.offset(plan.batch, index), plan.b.stride(), plan.b.transposed),
        .c = c.data() + index * plan.a.rows * plan.b.columns,
        .alpha = alpha,
        .accumulate = accumulate};
  });
}

/// A bound on an integer tensor's magnitudes.
double magnitude_of(const Tensor& tensor) {
  if (size_of(tensor.stored()) <= 2) return 0x1p16;
  if (tensor.type() == DType::u64) return 0x1p64;
  double largest = 0;
  for (const int64_t value : tensor.integers()) {
    largest = std::max(largest, std::abs(static_cast<double>(value)));
  }
  return largest;
}

Buffer<int64_t> multiply_integers(const Tensor& a, const Tensor& b, const Plan& plan) {
  const Buffer<int64_t> c(count_of(plan.result), 0);
  if (c.empty()) return c;
  const int64_t depth = plan.a.columns;
  if (magnitude_of(a) * magnitude_of(b) * static_cast<double>(depth) < kExactInDouble) {
    const Buffer<double> sums(count_of(plan.result));
    multiply_reals(a, b, plan, 1, false, sums);
    std::copy(sums.begin(), sums.end(), c.begin());
    return c;
  }

  const auto left = a.integers();
  const auto right = b.integers();
  const int64_t columns = plan.b.columns;
  parallel_for(std::ssize(c) / columns, depth * columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t* x = left.data() + plan.a.offset(plan.batch, row / plan.a.rows);
      const int64_t* y = right.data() + plan.b.offset(plan.batch, row / plan.a.rows);
      auto* sums = reinterpret_cast<uint64_t*>(c.data()) + row * columns;  // unsigned wraps
      for (int64_t k = 0; k < depth; ++k) {
        const auto factor = static_cast<uint64_t>(x[plan.a.at(row % plan.a.rows, k)]);
        for (int64_t j = 0; j < columns; ++j) sums[j] += factor * y[plan.b.at(k, j)];
      }
    }
  });
  return c;
}

uint64_t whole_factor(double factor) {
  if (factor != std::trunc(factor) || std::abs(factor) > kExactInDouble) {
    fail<Unsupported>("the specification does not say how to scale integers by {}", factor);
  }
  return static_cast<int64_t>(factor);
}

/// alpha a b + beta c, where `c` is undefined or has the result's shape.
Tensor scaled_product(const Tensor& a, const Tensor& b, const Plan& plan, double alpha,
                      const Tensor& c, double beta) {
  if (is_integer(a.type())) {
    const Buffer<int64_t> y = multiply_integers(a, b, plan);
    const auto addend = c.defined() ? c.integers() : Elements<int64_t>();
    const uint64_t scale = whole_factor(alpha);
    const uint64_t addend_scale = c.defined() ? whole_factor(beta) : 0;
    for (size_t i = 0; i < y.size(); ++i) {
      const uint64_t sum = scale * y[i] + (c.defined() ? addend_scale * addend[i] : 0);
      y[i] = wrap_to(a.type(), static_cast<int64_t>(sum));
    }
    return {a.type(), plan.result, y};
  }

  require_floating(a, "A");
  const Buffer<double> y(count_of(plan.result));
  if (c.defined()) {
    c.read_reals(0, y);
    if (beta != 1) {
      for (double& value : y) value *= beta;
    }
  }
  multiply_reals(a, b, plan, alpha, c.defined(), y);
  return {a.type(), plan.result, y};
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options) {
  return scaled_product(a, b, plan_of(a, b, options), options.alpha, {}, 0);
}

Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c, const MatmulOptions& options,
            double beta) {
  require_rank(a, 2, "A");
  require_rank(b, 2, "B");
  const Plan plan = plan_of(a, b, options);
  // As in BLAS and PyTorch, a C that is scaled by zero is not read: exporters fill it with
  // anything.
  const Tensor addend = c.defined() && beta != 0 ? broadcast_to(c, plan.result) : Tensor();
  return scaled_product(a, b, plan, options.alpha, addend, beta);
}

}  // namespace onnxwhy
