// The strided copy behind every operator that only moves elements.
#pragma once

#include "aot/types.h"

namespace ptesim::aot {

// `loops` is a table for `Nest`, with the operands `out` and `in`.
void copy(const int32_t* loops, void* out, const void* in, int element_bytes);

}  // namespace ptesim::aot
