// Float functions of whole rows, which lie one after the other: softmax, sums and layer norm.
#pragma once

#include "aot/tuned/helium.h"

namespace ptesim::aot::tuned {

// (x + offset) * scale.
struct Affine {
  float offset;
  float scale;
};

// Results come through pointers, which makes the routines the same under every float ABI.
// It passes over a NaN.
PTESIM_TWINS(void find_most(float* most, const float* in, int32_t count));
PTESIM_TWINS(void find_sum(float* sum, const float* in, int32_t count));
// Of the squares of x - centre.
PTESIM_TWINS(void find_squares(float* sum, const float* in, int32_t count, const float& centre));
// Stores exp(x - most), and finds the sum of those.
PTESIM_TWINS(void exp_below(float* out, const float* in, int32_t count, const float& most,
                            float* sum));
PTESIM_TWINS(void apply_affine(float* out, const float* in, int32_t count, const Affine& affine));
// x = x * weight + bias.
PTESIM_TWINS(void weigh(float* row, const float* weight, const float* bias, int32_t count));

// Only this one may work in place. If `safe`, a row of nothing but minus infinity gives zeros.
void softmax_rows(float* out, const float* in, int32_t rows, int32_t length, bool safe = false);
void log_softmax_rows(float* out, const float* in, int32_t rows, int32_t length);
void sum_rows(float* out, const float* in, int32_t rows, int32_t length, float divisor);
void normalize_rows(float* out, const float* in, const float* weight, const float* bias,
                    int32_t rows, int32_t length, float epsilon);

}  // namespace ptesim::aot::tuned
