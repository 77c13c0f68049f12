// One job for the Ethos-U NPU.
#pragma once

#include "aot/types.h"

namespace ptesim::aot {

// The inputs are in `scratch` already, and the outputs are left there.
[[nodiscard]] bool run_on_npu(const uint8_t* commands, int command_bytes, const uint8_t* weights,
                              size_t weight_bytes, uint8_t* scratch, size_t scratch_bytes,
                              uint8_t* cache, size_t cache_bytes);

}  // namespace ptesim::aot
