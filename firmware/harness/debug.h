// Helpers for looking at tensors. They add nothing to an image that does not call them.
#pragma once

#include <cstddef>

#include "harness/record.h"
#include "harness/tensor_view.h"

namespace ptesim {

enum class MemoryFormat { kContiguous, kChannelsLast };

const char* dtype_name(DType dtype);
Record& append_shape(Record& line, const TensorView& tensor);

// Prints dtype, shape, memory format and the first `limit` elements, in PyTorch's index order.
void print_tensor(const char* label, const TensorView& tensor, size_t limit = 64);

// Prints what the tensor has instead where it lacks this format.
bool check_memory_format(const char* label, const TensorView& tensor, MemoryFormat format);

}  // namespace ptesim
