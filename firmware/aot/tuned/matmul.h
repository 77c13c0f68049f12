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

// `out` and `in` are dense matrices of `count` rows.
template <typename T, typename Product>
void multiply(T* out, const T* in, const T* weights, int32_t count, const Product& product) {
  const int32_t depth = product.depth;
  const int32_t columns = product.columns;
  for (; count > 0; count -= kTileRows) {
    Rows<T> rows;
    const int32_t filled = count < kTileRows ? count : kTileRows;
    for (int32_t row = 0; row < filled; ++row, in += depth, out += columns) {
      rows.in[row] = in;
      rows.out[row] = out;
    }
    multiply_tile(rows, filled, weights, product);
  }
}

}  // namespace ptesim::aot::tuned
