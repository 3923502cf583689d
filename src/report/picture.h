#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tensor/tensor.h"

namespace onnxwhy {

/// Two tensors of one shape, reduced to what a page can draw.
///
/// Two axes span the picture and the others choose a slice. A cell stands for a block of elements
/// and holds the one that differs most, so no reduction hides a fault.
struct Picture {
  struct Axis {
    int64_t axis = -1;  ///< of the tensor; -1 where it has too few axes longer than 1
    int64_t length = 1;
    int64_t step = 1;  ///< elements in a cell

    int64_t cells() const { return (length + step - 1) / step; }
  };
  struct Slice {
    Shape origin;    ///< the index of its first element
    double largest;  ///< difference; infinite where NaNs or infinities differ
    std::vector<float> expected;
    std::vector<float> actual;
    std::vector<float> difference;  ///< taken before rounding to float; NaN where it has no size
  };
  struct Element {
    Shape index;
    double expected = 0;
    double actual = 0;
  };

  Axis rows;
  Axis columns;
  int64_t slice_count = 0;
  std::vector<Slice> slices;  ///< those that differ most, in the tensor's order
  Element worst;

  // Over all elements, and not only those drawn.
  int64_t equal = 0;
  int64_t incomparable = 0;
  std::map<int, int64_t> octaves;  ///< how many differences lie in [2^key, 2^(key + 1))
};

/// The tensors must be numeric, of one shape and not empty. The picture has at most `most_cells`
/// cells, or one if that is less.
Picture picture_of(const Tensor& expected, const Tensor& actual, int64_t most_cells);

}  // namespace onnxwhy
