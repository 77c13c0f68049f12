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

namespace plain {
void multiply_one(float* out, const float* in, const float* weights, const FloatProduct& product);
void multiply_three(const Rows<float>& rows, const float* weights, const FloatProduct& product);
void dot_each(float* out, const float* in, const float* weights, const FloatDots& product);
void pack(float* panels, const float* matrix, const StridedMatrix& shape);
}  // namespace plain

namespace helium {
void multiply_one(float* out, const float* in, const float* weights, const FloatProduct& product);
void multiply_three(const Rows<float>& rows, const float* weights, const FloatProduct& product);
void dot_each(float* out, const float* in, const float* weights, const FloatDots& product);
void pack(float* panels, const float* matrix, const StridedMatrix& shape);
}  // namespace helium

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

// For so few columns that a panel would be mostly zeros. Each has its bias, then its weights.
struct FloatDots {
  int32_t depth;
  int32_t columns;
  Bounds bounds;

  void one_row(float* out, const float* in, const float* weights) const {
    best::dot_each(out, in, weights, *this);
  }
  void three_rows(const Rows<float>& rows, const float* weights) const {
    for (int32_t row = 0; row < kTileRows; ++row) one_row(rows.out[row], rows.in[row], weights);
  }
};

// A right side that is known only at run time, and is packed then, one matrix at a time.
struct FloatBatches {
  int32_t count;
  int32_t rows;
  int32_t right_step;
  StridedMatrix right;
};

void multiply_batches(float* out, const float* left, const float* right, float* panels,
                      const FloatBatches& batches, const FloatProduct& product);

}  // namespace ptesim::aot::tuned
