// Nested loops as data, so that one compiled kernel serves every shape.
#pragma once

#include "aot/types.h"

namespace ptesim::aot {

constexpr int kMaxLoops = 32;
constexpr int kMaxOperands = 8;

// Walks a table of: the number of loops, the number of operands, and then, innermost first, each
// loop's size and each operand's stride in bytes.
class Nest {
 public:
  // With `skipped` 1 it steps from row to row, and the caller runs the innermost loop.
  Nest(const int32_t* table, int skipped);

  bool empty() const { return table_[0] == 0; }
  int32_t row_length() const { return table_[2]; }
  int32_t row_stride(size_t operand) const { return table_[3 + operand]; }
  int32_t offset(size_t operand) const { return offsets_[operand]; }

  // False after the last place, when it is back at the first.
  bool next();

 private:
  const int32_t* table_;
  int skipped_;
  int32_t offsets_[kMaxOperands];
  int32_t counters_[kMaxLoops];
};

template <class T>
inline T* shifted(T* element, int32_t bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<intptr_t>(element) + bytes);
}

// One operand's place in the innermost loop.
template <class T>
class Row {
 public:
  Row(const Nest& nest, size_t operand, T* first)
      : element_(shifted(first, nest.offset(operand))), stride_(nest.row_stride(operand)) {}

  T& take() {
    T& taken = *element_;
    element_ = shifted(element_, stride_);
    return taken;
  }

 private:
  T* element_;
  int32_t stride_;
};

}  // namespace ptesim::aot
