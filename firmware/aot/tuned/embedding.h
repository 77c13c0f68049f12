// Looks up rows of 8-, 4- or 2-bit weights and dequantizes them.
#pragma once

#include "aot/kernels/scalar.h"

namespace ptesim::aot::tuned {

// The scales and zero points are matrices with one column for each group. Steps are in elements.
struct Embedding {
  int32_t rows;
  int32_t width;
  int32_t group;
  int32_t scale_row_step;
  int32_t scale_group_step;
  int32_t zero_row_step;
  int32_t zero_group_step;
};

template <int kBits, typename Byte>
int32_t packed_level(const Byte* row, int32_t column) {
  if constexpr (kBits == 4) return (row[column / 2] >> (column % 2 ? 0 : 4) & 15) - 8;
  if constexpr (kBits == 2) return (row[column / 4] >> column % 4 * 2 & 3) - 2;
  return row[column];
}

template <int kBits, typename Out, typename Byte, typename Scale, typename Zero, typename Index>
bool embed(Out* out, const Byte* weights, const Scale* scales, const Zero* zeros,
           const Index* indices, int32_t count, const Embedding& table) {
  for (int32_t i = 0; i < count; ++i) {
    if (indices[i] < 0 || indices[i] >= table.rows) return false;
    const auto row = static_cast<int32_t>(indices[i]);
    const Byte* levels = weights + row * (table.width / (8 / kBits));
    for (int32_t column = 0; column < table.width; ++column) {
      const int32_t group = column / table.group;
      const float zero =
          to<float>(zeros[row * table.zero_row_step + group * table.zero_group_step]);
      const Scale scale = scales[row * table.scale_row_step + group * table.scale_group_step];
      *out++ = to<Out>(to<Scale>((packed_level<kBits>(levels, column) - zero) * scale));
    }
  }
  return true;
}

}  // namespace ptesim::aot::tuned
