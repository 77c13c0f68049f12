// Counts instructions with the board's system counter. QEMU runs with -icount shift=7, so an
// instruction takes 128 ns: 4.096 ticks at 32 MHz.
#include "platform/qemu/counter.h"

#include "platform/cortex_m/registers.h"
#include "platform/platform.h"

namespace ptesim::platform {
namespace {

constexpr uintptr_t kControl = 0x58100000;
constexpr uintptr_t kTicksLow = 0x58101000;
constexpr uintptr_t kTicksHigh = 0x58101004;

uint64_t uncounted = 0;

[[gnu::constructor]] void start_counter() { register_at(kControl) = 1; }

}  // namespace

// Every call takes the same number of instructions, so callers can subtract them.
uint64_t instruction_count() {
  const uint32_t high_before = register_at(kTicksHigh);
  const uint32_t low = register_at(kTicksLow);
  const uint32_t high_after = register_at(kTicksHigh);
  const uint32_t high = high_after - (high_after - high_before) * (low >> 31);
  const uint64_t ticks = static_cast<uint64_t>(high) << 32 | low;
  return (ticks * 125 + 256) / 512 - uncounted;
}

void uncount_since(uint64_t mark) { uncounted += instruction_count() - mark; }

}  // namespace ptesim::platform
