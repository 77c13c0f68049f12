// Starts Arm's Ethos-U driver and routes the NPU's interrupt to it. The project defines
// PTESIM_NPU_ADDRESS and PTESIM_NPU_INTERRUPT from the board.
//
// The CPU's data cache stays off, as it is from reset, so the driver's empty cache hooks are right.
#include <ethosu_driver.h>

#include <cstddef>
#include <cstdint>

#include "harness/record.h"
#include "platform/cortex_m/registers.h"
#include "platform/cortex_m/startup.h"
#include "platform/platform.h"

namespace ptesim::platform {
namespace {

constexpr size_t kInterrupt = PTESIM_NPU_INTERRUPT;
constexpr uintptr_t kInterruptSetEnable = 0xE000E100;
constexpr uint32_t kSecure = 1;
constexpr uint32_t kPrivileged = 1;

ethosu_driver driver;

void handle_interrupt() { ethosu_irq_handler(&driver); }

struct InterruptVectors {
  void (*handlers[kInterrupt + 1])() = {};

  constexpr InterruptVectors() {
    for (auto& handler : handlers) handler = Fault_Handler;
    handlers[kInterrupt] = handle_interrupt;
  }
};

// The linker puts these straight after the system exceptions.
[[gnu::used, gnu::section(".vectors.interrupts")]] constexpr InterruptVectors kVectors;

// The driver gets no cache memory of its own: each job names its cache as region 2.
[[gnu::constructor]] void start_npu() {
  void* const registers = reinterpret_cast<void*>(PTESIM_NPU_ADDRESS);
  if (ethosu_init(&driver, registers, nullptr, 0, kSecure, kPrivileged) != 0) {
    Record("error").text("the Ethos-U driver found no NPU of the kind that it was built for");
    exit(kError);
  }
  register_at(kInterruptSetEnable + kInterrupt / 32 * 4) = 1u << kInterrupt % 32;
}

}  // namespace
}  // namespace ptesim::platform
