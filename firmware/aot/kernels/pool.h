// Pooling over windows that were worked out, and cut to the image, at render time.
#pragma once

#include "aot/kernels/nest.h"
#include "aot/kernels/scalar.h"

namespace ptesim::aot {

// Steps count elements. `index_step` is that of the indices of a maximum.
struct PoolAxis {
  int32_t in_size, out_size, dilation, in_step, out_step, index_step;
};

struct Pool {
  PoolAxis rows, columns;
  int32_t divisor;  // 0: the product of the windows' weights.
};

// A table of windows has these three numbers for each output row, or for each output column.
struct Window {
  Window(const int32_t* table, int32_t place)
      : first(table[3 * place]), count(table[3 * place + 1]), weight(table[3 * place + 2]) {}
  int32_t first, count, weight;
};

template <class T, class Visit>
inline void visit_window(const Pool& pool, const T* image, Window rows, Window columns,
                         Visit visit) {
  for (int32_t i = 0, y = rows.first; i < rows.count; ++i, y += pool.rows.dilation) {
    for (int32_t j = 0, x = columns.first; j < columns.count; ++j, x += pool.columns.dilation) {
      visit(widen(image[y * pool.rows.in_step + x * pool.columns.in_step]),
            y * pool.columns.in_size + x);
    }
  }
}

// `images` is a table for `Nest`, with the operands `out` and `in`.
template <class T>
[[gnu::noinline]] void average_pool(const int32_t* images, const Pool& pool, T* out, const T* in,
                                    const int32_t* row_windows, const int32_t* column_windows) {
  Nest nest(images, 0);
  do {
    for (int32_t y = 0; y < pool.rows.out_size; ++y) {
      for (int32_t x = 0; x < pool.columns.out_size; ++x) {
        const Window rows(row_windows, y), columns(column_windows, x);
        Wide<T> sum = 0;
        visit_window(pool, shifted(in, nest.offset(1)), rows, columns,
                     [&](Wide<T> value, int32_t) { sum = add(sum, value); });
        const int32_t divisor = pool.divisor ? pool.divisor : rows.weight * columns.weight;
        shifted(out, nest.offset(0))[y * pool.rows.out_step + x * pool.columns.out_step] =
            to<T>(sum / to<Wide<T>>(divisor));
      }
    }
  } while (nest.next());
}

// `images` has `indices` as its third operand. As in PyTorch, the last NaN of a window wins.
template <class T>
[[gnu::noinline]] void max_pool(const int32_t* images, const Pool& pool, T* out, const T* in,
                                int64_t* indices, const int32_t* row_windows,
                                const int32_t* column_windows, Wide<T> lowest) {
  Nest nest(images, 0);
  do {
    for (int32_t y = 0; y < pool.rows.out_size; ++y) {
      for (int32_t x = 0; x < pool.columns.out_size; ++x) {
        const Window rows(row_windows, y), columns(column_windows, x);
        Wide<T> best = lowest;
        int32_t best_place = rows.first * pool.columns.in_size + columns.first;
        visit_window(pool, shifted(in, nest.offset(1)), rows, columns,
                     [&](Wide<T> value, int32_t place) {
                       if (value > best || is_nan(value)) {
                         best = value;
                         best_place = place;
                       }
                     });
        shifted(out, nest.offset(0))[y * pool.rows.out_step + x * pool.columns.out_step] =
            to<T>(best);
        shifted(indices, nest.offset(2))[y * pool.rows.index_step + x * pool.columns.index_step] =
            best_place;
      }
    }
  } while (nest.next());
}

}  // namespace ptesim::aot
