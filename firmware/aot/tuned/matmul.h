// Rows times packed weights: the heart of convolution, linear layers and batched products.
#pragma once

#include "aot/tuned/helium.h"

namespace ptesim::aot::tuned {

// Three rows fill the registers: they share each load of the weights.
constexpr int32_t kTileRows = 3;

// Each `in` has the product's `depth` elements, and each `out` its `columns`.
template <typename T>
struct Rows {
  const T* in[kTileRows];
  T* out[kTileRows];
};

// Multiplies the first `count` rows of a tile.
template <typename T, typename Product>
void multiply_tile(const Rows<T>& rows, int32_t count, const T* weights, const Product& product) {
  if (count == kTileRows) return product.three_rows(rows, weights);
  for (int32_t row = 0; row < count; ++row) product.one_row(rows.out[row], rows.in[row], weights);
}

// Both have `count` rows. `in` is dense, and so is `out` unless it has a step.
template <typename T, typename Product>
void multiply(T* out, const T* in, const T* weights, int32_t count, const Product& product,
              int32_t out_step = 0) {
  const int32_t depth = product.depth;
  if (out_step == 0) out_step = product.columns;
  for (; count > 0; count -= kTileRows) {
    Rows<T> rows;
    const int32_t filled = count < kTileRows ? count : kTileRows;
    for (int32_t row = 0; row < filled; ++row, in += depth, out += out_step) {
      rows.in[row] = in;
      rows.out[row] = out;
    }
    multiply_tile(rows, filled, weights, product);
  }
}

}  // namespace ptesim::aot::tuned
