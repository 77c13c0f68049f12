// Float weights are packed in panels of 8 columns: 8 biases, then 8 weights for each step of the
// depth. The last panel is filled up with zeros.
#pragma once

#include "aot/tuned/bounds.h"
#include "aot/tuned/matmul.h"

namespace ptesim::aot::tuned {

constexpr int32_t kFloatPanel = 8;

struct FloatProduct;
struct FloatDots;

// A matrix with any strides, in elements.
struct StridedMatrix {
  int32_t depth;
  int32_t columns;
  int32_t depth_step;
  int32_t column_step;
};

PTESIM_TWINS(void multiply_one(float* out, const float* in, const float* weights,
                               const FloatProduct& product));
PTESIM_TWINS(void multiply_three(const Rows<float>& rows, const float* weights,
                                 const FloatProduct& product));
PTESIM_TWINS(void dot_each(float* out, const float* in, const float* weights,
                           const FloatDots& product));
PTESIM_TWINS(void pack(float* panels, const float* matrix, const StridedMatrix& shape));

struct FloatProduct {
  int32_t depth;
  int32_t columns;
  Bounds bounds;

  void one_row(float* out, const float* in, const float* weights) const {
    best::multiply_one(out, in, weights, *this);
  }
  void three_rows(const Rows<float>& rows, const float* weights) const {
    best::multiply_three(rows, weights, *this);
  }
};

// Each column's weights in a run, after its bias if it has one. It is for so few columns that a
// panel would be mostly zeros, and for so few rows that packing would not pay.
struct FloatDots {
  int32_t depth;
  int32_t columns;
  Bounds bounds;
  int32_t has_bias;

  void one_row(float* out, const float* in, const float* weights) const {
    best::dot_each(out, in, weights, *this);
  }
  void three_rows(const Rows<float>& rows, const float* weights) const {
    for (int32_t row = 0; row < kTileRows; ++row) one_row(rows.out[row], rows.in[row], weights);
  }
};

// A right side that was not packed at render time.
struct FloatBatches {
  int32_t count;
  int32_t rows;
  int32_t right_step;
  StridedMatrix right;
};

// `panels` has room for `packed_columns`, a multiple of kFloatPanel.
void multiply_batches(float* out, const float* left, const float* right,
                      const FloatBatches& batches, float* panels, int32_t packed_columns);

// For matrices whose columns follow each other as runs.
void dot_batches(float* out, const float* left, const float* right, const FloatBatches& batches);

}  // namespace ptesim::aot::tuned
