#include "executorch/values.h"

#include <cstdint>
#include <cstring>

#include "harness/record.h"

namespace ptesim {
namespace {

using executorch::runtime::EValue;

constexpr size_t kNumberSlots = 16;
uint64_t numbers[kNumberSlots];
size_t numbers_viewed = 0;

template <typename Number>
TensorView keep(Number number, DType dtype) {
  void* const slot = &numbers[numbers_viewed++ % kNumberSlots];
  return {std::memcpy(slot, &number, sizeof number), dtype, 0, nullptr, nullptr};
}

template <typename Number>
EValue read(const TensorView& view) {
  Number number;
  std::memcpy(&number, view.data, sizeof number);
  return number;
}

}  // namespace

bool view_of(const EValue& value, TensorView& view) {
  if (value.isTensor()) {
    const executorch::aten::Tensor& tensor = value.toTensor();
    view = {tensor.const_data_ptr(), static_cast<DType>(tensor.scalar_type()),
            static_cast<uint8_t>(tensor.dim()), tensor.sizes().data(), tensor.dim_order().data()};
  } else if (value.isInt()) {
    view = keep(value.toInt(), DType::kInt64);
  } else if (value.isDouble()) {
    view = keep(value.toDouble(), DType::kFloat64);
  } else if (value.isBool()) {
    view = keep(value.toBool(), DType::kBool);
  } else {
    Record("error").text("a value of the test is neither a tensor nor a number");
    return false;
  }
  return true;
}

EValue number_in(const TensorView& view) {
  if (view.dtype == DType::kInt64) return read<int64_t>(view);
  if (view.dtype == DType::kFloat64) return read<double>(view);
  return view.dtype == DType::kBool ? read<bool>(view) : EValue();
}

}  // namespace ptesim
