// From reset to main, relying on no RAM being zero.
#include <cstddef>
#include <cstdint>

#include "platform/cortex_m/registers.h"
#include "platform/platform.h"

using Handler = void (*)();

extern "C" {

struct Extent {
  uint32_t* start;
  uint32_t* end;
};

// From the linker script.
extern uint32_t __stack_limit[], __stack_top[];
extern uint32_t __data_load[], __data_start[], __data_end[], __bss_start[], __bss_end[];
extern const Extent __pools_start[], __pools_end[];
extern const Handler __init_array_start[], __init_array_end[];

// C++ does not let a program name its own main.
int call_main() asm("main");

void Reset_Handler();
void Fault_Handler();

}  // extern "C"

namespace ptesim::platform {
namespace {

constexpr uint32_t kUnusedStack = 0x5AC3F00D;
constexpr uint32_t kFullAccessToFpuAndMve = 0xFu << 20;
constexpr uint32_t kTrapDivisionByZero = 1u << 4;
constexpr uint32_t kCacheLoopInformation = 1u << 19;
constexpr size_t kSystemExceptions = 16;

struct VectorTable {
  const void* stack_top = __stack_top;
  Handler handlers[kSystemExceptions - 1] = {Reset_Handler};

  constexpr VectorTable() {
    for (size_t index = 1; index < kSystemExceptions - 1; ++index) handlers[index] = Fault_Handler;
  }
};

[[gnu::used, gnu::section(".vectors")]] constexpr VectorTable kVectors;

// A simulator's RAM starts as zeros, which would hide a read of memory that nothing wrote.
void fill_pools_with_garbage() {
  uint32_t garbage = 1;
  for (const Extent* pool = __pools_start; pool < __pools_end; ++pool) {
    for (uint32_t* word = pool->start; word < pool->end; ++word) {
      *word = garbage = garbage * 1664525u + 1013904223u;
    }
  }
}

void mark_unused_stack() {
  uint32_t* in_use;
  asm volatile("mov %0, sp" : "=r"(in_use));
  for (volatile uint32_t* word = __stack_limit; word < in_use; ++word) *word = kUnusedStack;
}

// Not inlined, so that no floating-point or vector instruction runs before those are enabled.
[[noreturn, gnu::noinline]] void start_program() {
  const uint32_t* from = __data_load;
  for (uint32_t* word = __data_start; word < __data_end; ++word) *word = *from++;
  for (uint32_t* word = __bss_start; word < __bss_end; ++word) *word = 0;
  fill_pools_with_garbage();
  mark_unused_stack();
  for (const Handler* init = __init_array_start; init < __init_array_end; ++init) (*init)();
  exit(call_main());
}

}  // namespace

size_t stack_peak() {
  const uint32_t* word = __stack_limit;
  while (word < __stack_top && *word == kUnusedStack) ++word;
  return static_cast<size_t>(__stack_top - word) * sizeof *word;
}

}  // namespace ptesim::platform

void Reset_Handler() {
  using namespace ptesim::platform;
  asm volatile("msr msplim, %0" : : "r"(__stack_limit));
  register_at(kVtor) = reinterpret_cast<uintptr_t>(&kVectors);
  register_at(kCpacr) |= kFullAccessToFpuAndMve;
  register_at(kCcr) |= kTrapDivisionByZero | kCacheLoopInformation;
  asm volatile("dsb\n isb" ::: "memory");
  start_program();
}
