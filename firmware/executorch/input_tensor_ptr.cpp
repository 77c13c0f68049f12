// Describes an input with ExecuTorch's tensor extension, as an application would. It uses the heap.
#include <executorch/extension/tensor/tensor_ptr.h>

#include <vector>

#include "executorch/input.h"

namespace ptesim {

using executorch::aten::ScalarType;
using executorch::runtime::Error;

Error set_tensor_input(executorch::runtime::Method& method, size_t index, const TensorView& value) {
  const auto tensor = executorch::extension::make_tensor_ptr(
      std::vector<int32_t>(value.shape, value.shape + value.rank), const_cast<void*>(value.data),
      std::vector<uint8_t>(value.dim_order, value.dim_order + value.rank), {},
      static_cast<ScalarType>(value.dtype));
  return method.set_input(*tensor, index);
}

}  // namespace ptesim
