// Pooling in three dimensions, over windows that were cut to the image at render time. Fewer
// dimensions have size 1.
#pragma once

#include "aot/kernels/nest.h"
#include "aot/kernels/scalar.h"

namespace ptesim::aot {

// Steps count elements. `index_step` is that of the indices of a maximum.
struct PoolAxis {
  int32_t in_size, out_size, dilation, in_step, out_step, index_step;
};

struct Pool {
  PoolAxis depth, rows, columns;
  int32_t divisor;  // 0: the product of the windows' weights.
};

// What one output covers along one axis. A table has those of the depth, the rows and the columns.
struct Window {
  int32_t first, count, weight;
};

struct Box {
  Window depth, rows, columns;
};

// Calls `visit(box, where the output goes, where its index goes)`.
template <class Visit>
inline void for_each_box(const Pool& pool, const int32_t* table, Visit visit) {
  const auto& [depth, rows, columns, divisor] = pool;
  const auto window = [table](int32_t place) {
    return Window{table[3 * place], table[3 * place + 1], table[3 * place + 2]};
  };
  for (int32_t z = 0; z < depth.out_size; ++z) {
    for (int32_t y = 0; y < rows.out_size; ++y) {
      for (int32_t x = 0; x < columns.out_size; ++x) {
        visit(
            Box{window(z), window(depth.out_size + y), window(depth.out_size + rows.out_size + x)},
            z * depth.out_step + y * rows.out_step + x * columns.out_step,
            z * depth.index_step + y * rows.index_step + x * columns.index_step);
      }
    }
  }
}

inline int32_t pixel_index(const Pool& pool, int32_t z, int32_t y, int32_t x) {
  return (z * pool.rows.in_size + y) * pool.columns.in_size + x;
}

// Calls `visit(value, index)`.
template <class T, class Visit>
inline void for_each_pixel(const Pool& pool, const T* image, const Box& box, Visit visit) {
  const auto& [depth, rows, columns, divisor] = pool;
  for (int32_t i = 0, z = box.depth.first; i < box.depth.count; ++i, z += depth.dilation) {
    for (int32_t j = 0, y = box.rows.first; j < box.rows.count; ++j, y += rows.dilation) {
      const T* const row = image + z * depth.in_step + y * rows.in_step;
      for (int32_t k = 0, x = box.columns.first; k < box.columns.count;
           ++k, x += columns.dilation) {
        visit(widen(row[x * columns.in_step]), pixel_index(pool, z, y, x));
      }
    }
  }
}

// `images` is a table for `Nest`, with the operands `out` and `in`.
template <class T>
[[gnu::noinline]] void average_pool(const int32_t* images, const Pool& pool, const int32_t* windows,
                                    T* out, const T* in) {
  Nest nest(images, 0);
  do {
    for_each_box(pool, windows, [&](const Box& box, int32_t place, int32_t) {
      Wide<T> sum = 0;
      for_each_pixel(pool, shifted(in, nest.offset(1)), box,
                     [&](Wide<T> value, int32_t) { sum = add(sum, value); });
      const int32_t divisor =
          pool.divisor ? pool.divisor : box.depth.weight * box.rows.weight * box.columns.weight;
      shifted(out, nest.offset(0))[place] = to<T>(sum / to<Wide<T>>(divisor));
    });
  } while (nest.next());
}

// `images` has `indices` as its third operand. As in PyTorch, the last NaN of a window wins.
template <class T>
[[gnu::noinline]] void max_pool(const int32_t* images, const Pool& pool, const int32_t* windows,
                                T* out, const T* in, int64_t* indices, Wide<T> lowest) {
  Nest nest(images, 0);
  do {
    for_each_box(pool, windows, [&](const Box& box, int32_t place, int32_t index_place) {
      Wide<T> best = lowest;
      int32_t best_index = pixel_index(pool, box.depth.first, box.rows.first, box.columns.first);
      for_each_pixel(pool, shifted(in, nest.offset(1)), box, [&](Wide<T> value, int32_t index) {
        if (value > best || is_nan(value)) {
          best = value;
          best_index = index;
        }
      });
      shifted(out, nest.offset(0))[place] = to<T>(best);
      shifted(indices, nest.offset(2))[index_place] = best_index;
    });
  } while (nest.next());
}

}  // namespace ptesim::aot
