// int8 weights are packed in panels of 4 columns:
//   int32_t bias[4];             with the input's offset times the column's sum already in it
//   int8_t weight[steps][4][16]; the depth in steps of 16, filled up with zeros
//   int32_t multiplier[4];
//   int32_t shift[4];
#pragma once

#include "aot/tuned/matmul.h"
#include "aot/tuned/requantize.h"

namespace ptesim::aot::tuned {

constexpr int32_t kInt8Panel = 4;
constexpr int32_t kInt8Step = 16;

struct Int8Product;

// `extra` is added to the sum of every column.
PTESIM_TWINS(void multiply_one(int8_t* out, const int8_t* in, const int8_t* weights,
                               const Int8Product& product, int32_t extra));
PTESIM_TWINS(void multiply_three(const Rows<int8_t>& rows, const int8_t* weights,
                                 const Int8Product& product));
// Returns the sum of the elements that it copied to every fourth step from `out` on.
PTESIM_TWINS(int32_t pack_column(int8_t* out, const int8_t* in, int32_t depth));
PTESIM_TWINS(int32_t sum(const int8_t* in, int32_t count));

struct Int8Product {
  int32_t depth;
  int32_t columns;
  Int8Output output;

  void one_row(int8_t* out, const int8_t* in, const int8_t* weights) const {
    best::multiply_one(out, in, weights, *this, 0);
  }
  void three_rows(const Rows<int8_t>& rows, const int8_t* weights) const {
    best::multiply_three(rows, weights, *this);
  }
};

// `multiply`, with `weight_offset` added to every weight.
void multiply_offset(int8_t* out, const int8_t* in, const int8_t* weights, int32_t count,
                     const Int8Product& product, int32_t weight_offset);

// A right side that is known only at run time: dense matrices, with the depth innermost.
struct Int8Batches {
  int32_t count;
  int32_t rows;
  int32_t left_offset;
  int32_t right_offset;
  int32_t multiplier;
  int32_t shift;
  int32_t bias_step;  // 0 where all columns have one bias
};

void multiply_batches(int8_t* out, const int8_t* left, const int8_t* right, const int32_t* bias,
                      int8_t* panels, const Int8Batches& batches, const Int8Product& product);

}  // namespace ptesim::aot::tuned
