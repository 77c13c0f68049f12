#pragma once

#include <cstdint>

namespace ptesim::platform {

// Takes the instructions since `mark`, a reading of instruction_count(), out of the count.
void uncount_since(uint64_t mark);

}  // namespace ptesim::platform
