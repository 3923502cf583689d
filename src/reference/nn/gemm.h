#pragma once

#include <functional>
#include <span>

#include "tensor/tensor.h"

namespace onnxwhy {

/// An operand of a product: doubles in memory, or rows that are made a piece at a time, so that
/// narrow weights and unfolded images never exist whole.
struct Matrix {
  /// Writes the elements of a stored row, from `column` on.
  using Reader = std::function<void(int64_t row, int64_t column, std::span<double> into)>;

  const double* data = nullptr;
  int64_t stride = 0;       ///< between the rows of `data`
  bool transposed = false;  ///< the stored rows are the operand's columns
  Reader read;              ///< stands in for a null `data`
};

/// The matrix at element `offset` of a numeric tensor, which must outlive it.
Matrix matrix_in(const Tensor& tensor, int64_t offset, int64_t stride, bool transposed = false);

/// c = alpha a b, or c += alpha a b, where c is `rows` by `columns` and contiguous.
struct Product {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  Matrix a;
  Matrix b;
  double* c = nullptr;
  double alpha = 1;
  bool accumulate = false;
  const double* row_bias = nullptr;  ///< what each row of c starts from, instead of zero
};

/// Computes a product on the calling thread.
void multiply(const Product& product);
/// Computes `count` products of one size on all threads.
void multiply_all(int64_t count, const std::function<Product(int64_t)>& product_at);

}  // namespace onnxwhy
