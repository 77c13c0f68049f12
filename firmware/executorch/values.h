// Between ExecuTorch's values and the harness's views.
#pragma once

#include <executorch/runtime/core/evalue.h>

#include "harness/tensor_view.h"

namespace ptesim {

// A tensor's view points at its shape and data. A number is copied, and its view stays valid until
// fifteen more numbers have been viewed. Prints an error and returns false for any other value.
[[nodiscard]] bool view_of(const executorch::runtime::EValue& value, TensorView& view);

// The number that a view of rank 0 holds.
executorch::runtime::EValue number_in(const TensorView& view);

}  // namespace ptesim
