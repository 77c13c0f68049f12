#include "harness/debug.h"

#include "harness/compare.h"
#include "harness/layout.h"

namespace ptesim {
namespace {

constexpr size_t kElementsPerLine = 8;

const char* format_name(const TensorView& tensor) {
  if (is_contiguous(tensor)) return "contiguous";
  return is_channels_last(tensor) ? "channels-last" : "permuted";
}

// Whole numbers in full, and others as 1.234567e-8.
void append_number(Record& line, double value) {
  if (value < 0) line.text("-");
  value = __builtin_fabs(value);
  if (!__builtin_isfinite(value)) {
    line.text(__builtin_isnan(value) ? "nan" : "inf");
    return;
  }
  if (value < 0x1p53 && value == static_cast<double>(static_cast<uint64_t>(value))) {
    line.text(static_cast<uint64_t>(value));
    return;
  }
  int exponent = 0;
  for (; value < 1; value *= 10) --exponent;
  for (; value >= 9.9999995; value /= 10) ++exponent;
  const auto digits = static_cast<uint64_t>(value * 1e6 + 0.5);
  line.text(digits / 1000000).text(".");
  for (uint64_t place = 100000; place > 0; place /= 10) line.text(digits / place % 10);
  line.text(exponent < 0 ? "e-" : "e").text(static_cast<uint64_t>(__builtin_abs(exponent)));
}

}  // namespace

const char* dtype_name(DType dtype) {
  switch (dtype) {
    case DType::kUInt8:
      return "uint8";
    case DType::kInt8:
      return "int8";
    case DType::kInt16:
      return "int16";
    case DType::kInt32:
      return "int32";
    case DType::kInt64:
      return "int64";
    case DType::kFloat16:
      return "float16";
    case DType::kFloat32:
      return "float32";
    case DType::kFloat64:
      return "float64";
    case DType::kBool:
      return "bool";
    case DType::kBFloat16:
      return "bfloat16";
    case DType::kUInt16:
      return "uint16";
    case DType::kUInt32:
      return "uint32";
    case DType::kUInt64:
      return "uint64";
  }
  return "unknown";
}

Record& append_shape(Record& line, const TensorView& tensor) {
  line.text("[");
  for (size_t dim = 0; dim < tensor.rank; ++dim) {
    line.text(dim == 0 ? "" : ", ").text(static_cast<uint64_t>(tensor.shape[dim]));
  }
  return line.text("]");
}

void print_tensor(const char* label, const TensorView& tensor, size_t limit) {
  append_shape(Record("debug").text(label).text(": ").text(dtype_name(tensor.dtype)).text(" "),
               tensor)
      .text(" ")
      .text(format_name(tensor));
  ElementCursor element(tensor);
  for (size_t left = tensor.numel() < limit ? tensor.numel() : limit; left > 0;) {
    Record line("debug");
    for (size_t column = 0; column < kElementsPerLine && left > 0; ++column, --left) {
      append_number(line.text(" "), element_as_double(element.get(), tensor.dtype));
      element.advance();
    }
  }
}

bool check_memory_format(const char* label, const TensorView& tensor, MemoryFormat format) {
  const bool contiguous = format == MemoryFormat::kContiguous;
  if (contiguous ? is_contiguous(tensor) : is_channels_last(tensor)) return true;
  Record line("debug");
  line.text(label).text(" is ").text(format_name(tensor));
  line.text(contiguous ? ", not contiguous" : ", not channels-last");
  return false;
}

}  // namespace ptesim
