// The loop behind elementwise operators, gathers, scatters and scans.
#pragma once

#include <utility>

#include "aot/kernels/nest.h"
#include "aot/kernels/scalar.h"

namespace ptesim::aot {

template <auto Body, class... T>
inline bool each_in_row(int32_t length, Row<T>... rows) {
  do {
    if (!Body(rows.take()...)) return false;
  } while (--length != 0);
  return true;
}

template <auto Body, size_t... Operand, class... T>
inline bool each_row(Nest& nest, std::index_sequence<Operand...>, T*... operands) {
  do {
    if (!each_in_row<Body>(nest.row_length(), Row<T>(nest, Operand, operands)...)) return false;
  } while (nest.next());
  return true;
}

// Calls `Body` with one element of each operand, until it returns false. No loop is empty.
template <auto Body, class... T>
[[gnu::noinline]] bool each(const int32_t* loops, T*... operands) {
  Nest nest(loops, 1);
  return each_row<Body>(nest, std::index_sequence_for<T...>(), operands...);
}

}  // namespace ptesim::aot
