// Gives a method one tensor input. A project links input_plain.cpp or input_tensor_ptr.cpp.
#pragma once

#include <executorch/runtime/executor/method.h>

#include <cstddef>

#include "harness/tensor_view.h"

namespace ptesim {

executorch::runtime::Error set_tensor_input(executorch::runtime::Method& method, size_t index,
                                            const TensorView& value);

}  // namespace ptesim
