// The largest or smallest elements of a row, or all of them in order.
#pragma once

#include <algorithm>

#include "aot/kernels/scalar.h"

namespace ptesim::aot {

// Steps count elements.
struct TopK {
  int32_t size, k, in_step, value_step, index_step;
  bool largest, sorted, stable;
};

// `order` is room for `size` numbers. PyTorch leaves the order of equal elements open, but the
// expected outputs have one, so this picks between the library's algorithms as PyTorch does.
template <class T>
void top_k(const TopK& shape, T* values, int64_t* indices, const T* in, int32_t* order) {
  for (int32_t place = 0; place < shape.size; ++place) order[place] = place;
  const auto before = [&](int32_t left, int32_t right) {
    const Wide<T> a = in[(shape.largest ? left : right) * shape.in_step];
    const Wide<T> b = in[(shape.largest ? right : left) * shape.in_step];
    const bool tie = a == b || (is_nan(a) && is_nan(b));
    return tie ? shape.stable && left < right : a > b || is_nan(a);
  };
  if (shape.k <= shape.size / 64) {
    std::partial_sort(order, order + shape.k, order + shape.size, before);
  } else {
    std::nth_element(order, order + shape.k - 1, order + shape.size, before);
    if (shape.sorted) std::sort(order, order + shape.k - 1, before);
  }
  for (int32_t rank = 0; rank < shape.k; ++rank) {
    values[rank * shape.value_step] = in[order[rank] * shape.in_step];
    indices[rank * shape.index_step] = order[rank];
  }
}

}  // namespace ptesim::aot
