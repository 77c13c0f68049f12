// Products of floats or halves whose rows are evenly spaced, and are read where they lie.
//
// Weights are packed in panels of two vectors, which is 8 floats or 16 halves: the biases, then the
// weights for each step of the depth. The last panel is filled up with zeros.
#pragma once

#include "aot/tuned/matmul_float.h"
#include "aot/types.h"

namespace ptesim::aot::tuned {

template <typename T>
constexpr int32_t kPanel = 32 / sizeof(T);

// `count` rows, each of `runs` runs of `length` elements. Steps are in elements.
struct Line {
  int32_t count;
  int32_t columns;
  int32_t runs;
  int32_t length;
  int32_t in_step;
  int32_t out_step;
  int32_t run_step;
  int32_t run_depth;  // from the weights of one run to those of the next
  int32_t first;      // the step of the depth at which the first run starts
  int32_t depth;      // of a whole panel
  int32_t adds;       // to what `out` holds, instead of to the biases
  Bounds bounds;
};

// clang-format off
PTESIM_TWINS(LineGemm,
  static void multiply_line(float* out, const float* in, const float* weights, const Line& line);
  static void multiply_line(Half* out, const Half* in, const Half* weights, const Line& line);
  // These are as in FloatGemm.
  static void dot_halves(Half* out, const Half* in, const Half* weights, const FloatDots& product);
  static void pack_panels(float* panels, const float* matrix, const StridedMatrix& shape);
  static void pack_panels(Half* panels, const Half* matrix, const StridedMatrix& shape);
);
// clang-format on

// Each term that is added to a sum of halves rounds it, so a long sum is made of short ones.
constexpr int32_t kLongestHalfSum = 128;

template <class Gemm>
[[gnu::noinline]] void multiply_in_parts(Half* out, const Half* in, const Half* weights,
                                         const Line& line) {
  const int32_t most_runs = line.length < kLongestHalfSum ? kLongestHalfSum / line.length : 1;
  Line part = line;
  for (int32_t run = 0; run < line.runs; run += most_runs) {
    part.runs = line.runs - run < most_runs ? line.runs - run : most_runs;
    for (int32_t at = 0; at < line.length; at += kLongestHalfSum, part.adds = true) {
      part.length = line.length - at < kLongestHalfSum ? line.length - at : kLongestHalfSum;
      part.first = line.first + run * line.run_depth + at;
      const bool is_last = run + part.runs == line.runs && at + part.length == line.length;
      part.bounds = is_last ? line.bounds : kUnbounded;
      Gemm::multiply_line(out, in + run * line.run_step + at, weights, part);
    }
  }
}

template <class Gemm, typename T>
inline void multiply_any_line(T* out, const T* in, const T* weights, const Line& line) {
  if constexpr (kSame<T, Half>) {
    if (line.runs * line.length > kLongestHalfSum) {
      return multiply_in_parts<Gemm>(out, in, weights, line);
    }
  }
  Gemm::multiply_line(out, in, weights, line);
}

inline Line line_of(int32_t count, const FloatProduct& product, int32_t in_step, int32_t out_step) {
  const auto& [depth, columns, bounds] = product;
  return {count, columns, 1, depth, in_step, out_step, 0, 0, 0, depth, false, bounds};
}

// `in` is dense. Each panel goes through a band of rows that a cache can hold.
template <class Gemm, typename T>
[[gnu::noinline]] void multiply_bands(T* out, const T* in, const T* weights, int32_t count,
                                      const FloatProduct& product, int32_t out_step) {
  constexpr int32_t kBand = 96;
  Line line = line_of(0, product, product.depth, out_step);
  for (int32_t row = 0; row < count; row += kBand) {
    line.count = count - row < kBand ? count - row : kBand;
    multiply_any_line<Gemm>(out + row * out_step, in + row * product.depth, weights, line);
  }
}

// As `multiply_batches`.
template <class Gemm, typename T>
[[gnu::noinline]] void pack_and_multiply(T* out, const T* left, const T* right,
                                         const FloatBatches& batches, T* panels,
                                         int32_t packed_columns) {
  const int32_t columns = batches.right.columns;
  StridedMatrix part = batches.right;
  for (int32_t first = 0; first < columns; first += packed_columns) {
    part.columns = columns - first < packed_columns ? columns - first : packed_columns;
    for (int32_t batch = 0; batch < batches.count; ++batch) {
      if (batch == 0 || batches.right_step != 0) {
        const T* matrix = right + batch * batches.right_step + first * part.column_step;
        Gemm::pack_panels(panels, matrix, part);
      }
      const int32_t row = batch * batches.rows;
      multiply_bands<Gemm, T>(out + row * columns + first, left + row * part.depth, panels,
                              batches.rows, {part.depth, part.columns, kUnbounded}, columns);
    }
  }
}

// The `Gemm` of matmul.h, for halves.
template <class Gemm>
struct HalfTiles {
  static constexpr int32_t kTileRows = 3;
  static constexpr int32_t kTileColumns = kPanel<Half>;
  static constexpr int32_t kTileDepth = 1;

  static void multiply_one(Half* out, const Half* in, const Half* weights,
                           const FloatProduct& product) {
    multiply_any_line<Gemm>(out, in, weights, line_of(1, product, 0, 0));
  }
  static void multiply_tile(const Rows<Half, 3>& rows, const Half* weights,
                            const FloatProduct& product) {
    const int32_t in_step = step(rows.in[0], rows.in[1]), out_step = step(rows.out[0], rows.out[1]);
    if (in_step == step(rows.in[1], rows.in[2]) && out_step == step(rows.out[1], rows.out[2])) {
      const Line line = line_of(kTileRows, product, in_step, out_step);
      return multiply_any_line<Gemm>(rows.out[0], rows.in[0], weights, line);
    }
    for (int32_t row = 0; row < kTileRows; ++row) {
      multiply_one(rows.out[row], rows.in[row], weights, product);
    }
  }

 private:
  static int32_t step(const Half* from, const Half* to) {
    return static_cast<int32_t>(reinterpret_cast<uintptr_t>(to) / sizeof(Half) -
                                reinterpret_cast<uintptr_t>(from) / sizeof(Half));
  }
};

// The same for FloatDots.
template <class Gemm>
using HalfDots = ByDots<Gemm, Half, Gemm::dot_halves>;

}  // namespace ptesim::aot::tuned
