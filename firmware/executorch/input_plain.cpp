// Describes an input with a TensorImpl on the stack, which needs no heap.
#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>

#include "executorch/input.h"

namespace ptesim {

using executorch::aten::ScalarType;
using executorch::aten::StridesType;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;
using executorch::runtime::Error;

Error set_tensor_input(executorch::runtime::Method& method, size_t index, const TensorView& value) {
  StridesType strides[kMaxRank];
  executorch::runtime::dim_order_to_stride_nocheck(value.shape, value.dim_order, value.rank,
                                                   strides);
  TensorImpl tensor(static_cast<ScalarType>(value.dtype), value.rank,
                    const_cast<int32_t*>(value.shape), const_cast<void*>(value.data),
                    const_cast<uint8_t*>(value.dim_order), strides);
  return method.set_input(Tensor(&tensor), index);
}

}  // namespace ptesim
