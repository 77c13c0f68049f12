// The Corstone FVPs.
#include "platform/cortex_m/registers.h"
#include "platform/platform.h"

namespace ptesim::platform {
namespace {

constexpr uintptr_t kCpdlpstate = 0xE001E300;

// From reset the core and its vector unit may power down while they wait, as for the NPU.
[[gnu::constructor]] void stay_powered() { register_at(kCpdlpstate) = 0; }

}  // namespace

// The FVP's CPU counters follow no real pipeline, so they are not read.
uint64_t instruction_count() { return 0; }

}  // namespace ptesim::platform
