// Float weights are packed in panels of 8 columns: 8 biases, then 8 weights for each step of the
// depth. The last panel is filled up with zeros.
#pragma once

#include "aot/tuned/bounds.h"
#include "aot/tuned/matmul.h"

namespace ptesim::aot::tuned {

constexpr int32_t kFloatPanel = 8;

using FloatRows = Rows<float, 3>;

struct FloatProduct {
  int32_t depth;
  int32_t columns;
  Bounds bounds;
};

// Each column's weights in a run, after its bias if it has one. It is for so few columns that a
// panel would be mostly zeros, and for so few rows that packing would not pay.
struct FloatDots {
  int32_t depth;
  int32_t columns;
  Bounds bounds;
  int32_t has_bias;
};

// A matrix with any strides, in elements.
struct StridedMatrix {
  int32_t depth;
  int32_t columns;
  int32_t depth_step;
  int32_t column_step;
};

// clang-format off
PTESIM_TWINS(FloatGemm,
  static constexpr int32_t kTileRows = 3;
  static constexpr int32_t kTileColumns = kFloatPanel;
  static constexpr int32_t kTileDepth = 1;

  static void multiply_one(float* out, const float* in, const float* weights,
                           const FloatProduct& product);
  static void multiply_tile(const FloatRows& rows, const float* weights,
                            const FloatProduct& product);
  static void dot_each(float* out, const float* in, const float* weights, const FloatDots& product);
  static void pack(float* panels, const float* matrix, const StridedMatrix& shape);
);
// clang-format on

// The `Gemm` for FloatDots.
template <class Gemm, typename T = float,
          void (&dot)(T*, const T*, const T*, const FloatDots&) = Gemm::dot_each>
struct ByDots {
  static constexpr int32_t kTileRows = 3;
  static constexpr int32_t kTileColumns = 1;
  static constexpr int32_t kTileDepth = 1;

  static void multiply_one(T* out, const T* in, const T* weights, const FloatDots& product) {
    dot(out, in, weights, product);
  }
  static void multiply_tile(const Rows<T, 3>& rows, const T* weights, const FloatDots& product) {
    for (int32_t row = 0; row < kTileRows; ++row) {
      multiply_one(rows.out[row], rows.in[row], weights, product);
    }
  }
};

// A right side that was not packed at render time.
struct FloatBatches {
  int32_t count;
  int32_t rows;
  int32_t right_step;
  StridedMatrix right;
};

constexpr Bounds kUnbounded{-__builtin_inff(), __builtin_inff()};

// `panels` has room for `packed_columns`, a multiple of kFloatPanel.
template <class Gemm>
[[gnu::noinline]] void multiply_batches(float* out, const float* left, const float* right,
                                        const FloatBatches& batches, float* panels,
                                        int32_t packed_columns) {
  const int32_t columns = batches.right.columns;
  StridedMatrix part = batches.right;
  for (int32_t first = 0; first < columns; first += packed_columns) {
    part.columns = columns - first < packed_columns ? columns - first : packed_columns;
    const FloatProduct product{part.depth, part.columns, kUnbounded};
    for (int32_t batch = 0; batch < batches.count; ++batch) {
      if (batch == 0 || batches.right_step != 0) {
        Gemm::pack(panels, right + batch * batches.right_step + first * part.column_step, part);
      }
      const int32_t row = batch * batches.rows;
      multiply<Gemm>(out + row * columns + first, left + row * part.depth, panels, batches.rows,
                     product, columns);
    }
  }
}

// For matrices whose columns follow each other as runs.
template <class Dots, typename T>
[[gnu::noinline]] void dot_batches(T* out, const T* left, const T* right,
                                   const FloatBatches& batches) {
  const FloatDots dots{batches.right.depth, batches.right.columns, kUnbounded, false};
  for (int32_t row = 0; row < batches.count * batches.rows; ++row) {
    const T* weights = right + row / batches.rows * batches.right_step;
    Dots::multiply_one(out + row * dots.columns, left + row * dots.depth, weights, dots);
  }
}

}  // namespace ptesim::aot::tuned
