// A plain description of a tensor that someone else owns.
#pragma once

#include <cstddef>
#include <cstdint>

// Under finite math a compiler may drop every check for NaN and infinity, the harness's included.
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error \
    "ptesim needs NaN and infinity: set -ffp-mode=full (AC6) or -fno-finite-math-only (GCC, Clang)"
#endif

namespace ptesim {

// Numbered as ExecuTorch's ScalarType.
enum class DType : uint8_t {
  kUInt8 = 0,
  kInt8 = 1,
  kInt16 = 2,
  kInt32 = 3,
  kInt64 = 4,
  kFloat16 = 5,
  kFloat32 = 6,
  kFloat64 = 7,
  kBool = 11,
  kBFloat16 = 15,
  kUInt16 = 27,
  kUInt32 = 28,
  kUInt64 = 29,
};

constexpr size_t kMaxRank = 16;

constexpr size_t element_size(DType dtype) {
  switch (dtype) {
    case DType::kUInt8:
    case DType::kInt8:
    case DType::kBool:
      return 1;
    case DType::kInt16:
    case DType::kUInt16:
    case DType::kFloat16:
    case DType::kBFloat16:
      return 2;
    case DType::kInt32:
    case DType::kUInt32:
    case DType::kFloat32:
      return 4;
    default:
      return 8;
  }
}

constexpr bool is_float(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16 || dtype == DType::kFloat32 ||
         dtype == DType::kFloat64;
}

// The elements are dense. A number is a tensor of rank 0: int64, float64 or bool.
struct TensorView {
  const void* data;
  DType dtype;
  uint8_t rank;
  const int32_t* shape;
  const uint8_t* dim_order;  // The dimensions from outermost to innermost in memory.

  constexpr size_t numel() const {
    size_t count = 1;
    for (size_t dim = 0; dim < rank; ++dim) count *= static_cast<size_t>(shape[dim]);
    return count;
  }
  constexpr size_t nbytes() const { return numel() * element_size(dtype); }
};

}  // namespace ptesim
