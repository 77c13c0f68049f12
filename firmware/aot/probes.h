// What a plan calls between its steps under --profile and --trace.
#pragma once

#include "aot/types.h"

namespace ptesim::aot {

void start_step();

// Adds the instructions since `start_step`, without the cost of counting them.
void end_step(uint64_t& total);

// Appends to trace.bin in the simulator's folder.
[[nodiscard]] bool trace(const void* data, size_t bytes);

}  // namespace ptesim::aot
